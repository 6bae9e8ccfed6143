"""A photo's title and tags, made ready to be searched for names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from geo.places.naming import vocabulary
from geo.places.naming.words import Part, Word, clauses, spans, words

MAX_TITLE = 300  # characters; a longer one is a description, and its subject comes early
MAX_TAGS = 40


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
        for clause in clauses(title[:MAX_TITLE]):
            self._add(clause, address=any(slot.word.part in (Part.PROPER, Part.KIND) for slot in self.slots))
        self._title_slots = len(self.slots)
        for tag in list(tags)[:MAX_TAGS]:
            for clause in clauses(tag[:MAX_TITLE]):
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
