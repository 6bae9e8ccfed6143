"""How well a caption mentions a name."""

from collections.abc import Set
from typing import NamedTuple

from rapidfuzz import fuzz, process

from geo.places.naming import vocabulary
from geo.places.naming.captions import Caption
from geo.places.naming.subjects import Name
from geo.places.naming.words import Part, Word

EXACT = 1.0
REORDERED = 0.9  # "Tour Eiffel" for "Eiffel Tower"
SCATTERED = 0.7  # "Castle, City of Edinburgh"
PARTIAL = 0.6  # "St Paul's" for "St Paul's Cathedral"
ECHO = 0.0  # some word in common: no vote, but the photos taken at the same spot may speak for it
MIN_LIKENESS = 80  # per cent, for two spellings of a long word
MIN_JOINED = 6  # letters of a name that is looked for inside a longer word


class Mention(NamedTuple):
    strength: float
    slots: frozenset[int]


def mention(name: Name, caption: Caption, towns: Set[str], *, near: bool) -> Mention | None:
    """Only a `near` thing can be mentioned by less than its whole name."""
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
