"""A photo's title and tags, split into words and phrases, and how well they mention a name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from rapidfuzz import fuzz, process

from geo.places.naming import vocabulary
from geo.places.naming.subjects import Name
from geo.places.naming.words import Part, Word, clauses, spans, words
from search.formats.text import without_placeholders

MAX_TITLE = 300  # characters; a longer one is a description, and its subject comes early
MAX_TAGS = 40

# The strengths of a mention.
EXACT = 1.0
REORDERED = 0.9  # "Tour Eiffel" for "Eiffel Tower"
SCATTERED = 0.7  # "Castle, City of Edinburgh"
PARTIAL = 0.6  # "St Paul's" for "St Paul's Cathedral"
ECHO = 0.0  # some word in common: no vote, but the photos taken at the same spot may speak for it
MIN_LIKENESS = 80  # per cent, for two spellings of a long word
MIN_JOINED = 6  # letters of a name that is looked for inside a longer word


class Slot(NamedTuple):
    word: Word
    run: int  # words of one run have nothing but connectors between them
    connected: bool  # a connector comes before it
    setting: bool  # it follows "from" or "in"
    address: bool  # it is past the title's first clause


class Phrase(NamedTuple):
    """Words that may be a name, as they were written."""

    text: str
    slots: range
    capitalised: bool


class Caption:
    def __init__(self, title: str, tags: Iterable[str] = ()) -> None:
        self.slots: list[Slot] = []
        self.phrases: list[Phrase] = []
        self.joined: list[tuple[int, str]] = []  # long words, which may be a name run together
        self._runs = 0
        for clause in clauses(without_placeholders(title[:MAX_TITLE])):
            self._add(clause, address=any(slot.word.part in (Part.PROPER, Part.KIND) for slot in self.slots))
        self._title_slots = len(self.slots)
        for tag in list(tags)[:MAX_TAGS]:
            for clause in clauses(without_placeholders(tag[:MAX_TITLE])):
                self._add(clause, address=False)
        self.places: dict[str, list[int]] = defaultdict(list)
        for index, slot in enumerate(self.slots):
            self.places[slot.word.key].append(index)
            if len(slot.word.plain) > 5:
                self.joined.append((index, slot.word.plain))

    def is_tag(self, phrase: Phrase) -> bool:
        return phrase.slots.start >= self._title_slots

    def qualifies_next_word(self, index: int) -> bool:
        after = self.slots[index + 1 : index + 2]
        return any(
            slot.run == self.slots[index].run and not slot.connected and slot.word.part in (Part.PROPER, Part.KIND)
            for slot in after
        )

    def _add(self, clause: str, *, address: bool) -> None:
        first, where = len(self.slots), []
        setting = connected = False
        self._runs += 1
        for word, span in zip(words(clause), spans(clause), strict=True):
            if word.is_content:
                self.slots.append(Slot(word, self._runs, connected, setting, address))
                where.append(span)
            elif word.part is Part.BREAK:
                self._runs += 1
                setting = setting or word.plain in vocabulary.SETTING_WORDS
            connected = word.part is Part.CONNECTOR
        cased = not clause.islower()
        for found in _phrases(self.slots[first:], cased=cased):
            text = clause[where[found.start][0] : where[found.stop - 1][1]]
            self.phrases.append(Phrase(text, range(first + found.start, first + found.stop), cased))


def _phrases(slots: list[Slot], *, cased: bool) -> Iterator[range]:
    """Stretches of capitalised words. One ends at its kind: "Caernarfon Castle Courtyard", "Tower of London Raven"."""
    start = 0
    while start < len(slots):
        stop = start + 1
        if _may_be_in_name(slots[start], cased) and not _is_aspect(slots, start):
            while stop < len(slots) and _continues(slots[start:stop], slots[stop], cased):
                stop += 1
            if any(slot.word.part is Part.PROPER for slot in slots[start:stop]):
                yield range(start, stop)
        start = stop


def _may_be_in_name(slot: Slot, cased: bool) -> bool:
    word = slot.word
    return word.part is Part.KIND or (word.part is Part.PROPER and not (cased and word.text[0].islower()))


def _is_aspect(slots: list[Slot], index: int) -> bool:
    """The "West" of "West Front" or "from the West", and not of "West Pier"."""
    if slots[index].word.plain not in vocabulary.DIRECTIONS:
        return False
    return index + 1 == len(slots) or slots[index + 1].word.part not in (Part.PROPER, Part.KIND)


def _continues(phrase: list[Slot], slot: Slot, cased: bool) -> bool:
    if slot.run != phrase[-1].run or not _may_be_in_name(slot, cased):
        return False
    has_proper = any(earlier.word.part is Part.PROPER for earlier in phrase)
    if has_proper and phrase[-1].word.part is Part.KIND:  # complete, unless it is "Natural History Museum of Bern"
        return False
    return not (has_proper and slot.connected and slot.word.part is Part.KIND)


class Mention(NamedTuple):
    strength: float
    slots: frozenset[int]


def mention(name: Name, caption: Caption, towns: Set[str], *, near: bool) -> Mention | None:
    """How the caption mentions the name, if it does. Part of a name counts only for a thing that is `near`."""
    places = [caption.places.get(word.key) or (_alike(word, caption) if near else []) for word in name.words]
    if all(places) and (found := _whole(places, caption)):
        return found
    if found := _joined(name, caption):
        return found
    if not near or not any(places):
        return None
    if all(places):
        return Mention(SCATTERED, frozenset(found[0] for found in places))
    return _partial(name, places, caption, towns)


def _alike(word: Word, caption: Caption) -> list[int]:
    if word.part is not Part.PROPER or len(word.key) < 5:
        return []
    best = process.extractOne(word.key, caption.places.keys(), scorer=fuzz.ratio, score_cutoff=MIN_LIKENESS)
    return caption.places[best[0]] if best and len(best[0]) >= 5 and best[0][0] == word.key[0] else []


def _whole(places: list[list[int]], caption: Caption) -> Mention | None:
    """All the words side by side."""
    count, best = len(places), None
    for start in sorted({index for found in places for index in found}):
        window = range(start, start + count)
        if window.stop > len(caption.slots):
            break
        together = caption.slots[start].run == caption.slots[window.stop - 1].run
        if all(index in found for index, found in zip(window, places, strict=True)) and (together or count > 2):
            return Mention(EXACT, frozenset(window))
        if together and all(any(index in window for index in found) for found in places):
            best = best or Mention(REORDERED, frozenset(window))
    return best


def _joined(name: Name, caption: Caption) -> Mention | None:
    """Inside a run-together tag, or in a script that has no spaces."""
    if len(name.joined) < MIN_JOINED:
        return None
    bare = "".join(word.plain for word in name.words)
    may_be_inside = len(name.words) > 1 or not name.text.isascii()  # but "Oxford" is not in "Oxfordshire"
    for index, plain in caption.joined:
        if plain == name.joined or (may_be_inside and (name.joined in plain or bare in plain)):
            return Mention(EXACT, frozenset([index]))
    return None


def _partial(name: Name, places: list[list[int]], caption: Caption, towns: Set[str]) -> Mention:
    """The words that tell this name from others are there, and nothing says that they mean something else."""
    telling = [word.part is not Part.KIND and word.key not in towns and word.key != "saint" for word in name.words]
    said = [word for word, found, tells in zip(name.words, places, telling, strict=True) if found and tells]
    kinds = [bool(found) for word, found in zip(name.words, places, strict=True) if word.part is Part.KIND]
    slots = frozenset(found[0] for found in places if found)
    is_told = any(word.part is Part.PROPER and word.plain not in vocabulary.DIRECTIONS for word in said)
    is_stop = "station" in name.keys  # named after whatever stands above it
    is_other_kind = not all(kinds) and (any(kinds) or is_stop)
    if not is_told or is_other_kind or _is_another_name(slots, caption, towns):
        return Mention(ECHO, frozenset())
    share = (len(said) + sum(kinds)) / (sum(telling) + sum(kinds))
    return Mention(PARTIAL * share, slots) if share >= 2 / 3 else Mention(ECHO, frozenset())


def _is_another_name(slots: frozenset[int], caption: Caption, towns: Set[str]) -> bool:
    """ "Radcliffe Camera" is no mention of Radcliffe Square."""
    return any(
        index not in slots and caption.slots[index].word.key not in towns
        for phrase in caption.phrases
        if not slots.isdisjoint(phrase.slots)
        for index in phrase.slots
    )
