"""Gazetteer entries as things that a photo may be of: one subject for all the entries about one thing.

Half of Wikipedia's geotags have no type, so the neighbours' names must tell towns from sights.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple
from unicodedata import normalize

from geo.places.gazetteer.entries import ALIAS_SEPARATOR, Entry
from geo.places.naming import vocabulary
from geo.places.naming.words import Part, Word, words
from search.common.geometry import distance_m

SAME_THING_M = 400  # sources put one building this far apart
SAME_RARE_NAME_M = 2000  # and the ends of a bridge or a park, this far
SAME_TOWN_M = 4000
MAX_ALIASES = 40
_QUALIFIED = re.compile(r"(.+?)(?:, | \()(.+?)\)?")
_AREA_KINDS = ("city", "town", "village", "settlement", "country", "adm", "a.", "p.")
_STOP_KINDS = ("S.RSTN", "S.RSTP", "S.MTRO", "S.BUSTN", "S.BUSTP", "railwaystation")
_YEAR = re.compile(r"\b(1\d|20)\d\d\b")
_TRANSIT = re.compile(r"\b(m[eé]tro|subway|[us]-bahn|rer|station)\b", re.IGNORECASE)
SPREAD_M = 500  # what is named after a building stands nearer to it than this; what is named after a town does not
TOWN_SIGNS = 3


class Nature(Enum):
    SIGHT = auto()
    AREA = auto()  # a town or division: where a photo is, not what it shows
    TOPIC = auto()  # a list or an event


class Name(NamedTuple):
    text: str  # without the qualifier of "Christ Church, Oxford" or "Panthéon (Paris)"
    words: tuple[Word, ...]  # without connectors
    keys: tuple[str, ...]
    joined: str  # run together
    qualifier: str
    has_kind: bool
    nature: Nature  # as far as the words tell

    @property
    def is_rare(self) -> bool:
        """Whether few places have this name, unlike "Town Hall", "St Mary's Church" or one with a qualifier."""
        return not self.qualifier and "saint" not in self.keys and any(word.part is Part.PROPER for word in self.words)


@dataclass(eq=False)
class Subject:
    entries: list[Entry]  # the one to name it by is first; none if only titles know it
    names: list[Name]
    nature: Nature
    distance_m: float
    parts: int = 0  # subjects close by that are named after this one
    article: Entry | None = None

    @property
    def name(self) -> Name:
        return self.names[0]

    @property
    def is_surely_a_sight(self) -> bool:
        """Whether its name or its entries' type rules out a town. Many towns' entries have no type."""
        return self.name.has_kind or any(entry.kind and not _is_area(entry) for entry in self.entries)


@lru_cache(maxsize=50_000)
def read_name(title: str) -> Name:
    title = normalize("NFC", title)
    text, qualifier = match.groups() if (match := _QUALIFIED.fullmatch(title)) else (title, "")
    every = words(text)
    if _TRANSIT.search(qualifier) and all(word.key != "station" for word in every):
        every += words("station")  # a stop is named after the sight above it
    content = tuple(word for word in every if word.is_content)
    return Name(
        text,
        content,
        tuple(word.key for word in content),
        "".join(word.plain for word in every).removeprefix("the"),
        qualifier,
        any(word.part is Part.KIND for word in content),
        _nature(title, text, every),
    )


def _nature(title: str, text: str, every: list[Word]) -> Nature:
    if title.endswith(("constituency)", "ward)")):
        return Nature.AREA
    if len(every) < 2:
        return Nature.SIGHT
    *_, head = every[0], *takewhile(lambda word: word.is_content, every[1:])  # the last word before any "of"
    if head.plain in vocabulary.LISTS or "listed buildings" in title:
        return Nature.TOPIC
    if head.plain in vocabulary.EVENTS or (_YEAR.search(text) and head.part is not Part.KIND):
        return Nature.TOPIC
    return Nature.AREA if head.plain in vocabulary.DIVISIONS else Nature.SIGHT


def gather(entries: Iterable[Entry], *, language: str) -> list[Subject]:
    """Groups entries into subjects, nearest first. An article in `language` names each, else an English one."""
    subjects: list[Subject] = []
    by_words: dict[frozenset[str], list[Subject]] = defaultdict(list)
    # A town's entry comes early, to claim its untyped article before a station of the same name can.
    ranked = sorted(entries, key=lambda e: (e.wiki != language, e.wiki != "en", not _is_area(e), not e.geonames_id))
    for entry in ranked + _wholes(ranked):
        name = read_name(f"{entry.title} (station)" if entry.kind in _STOP_KINDS else entry.title)
        if not name.keys:
            continue
        aliases = entry.aliases.split(ALIAS_SEPARATOR)[:MAX_ALIASES] if entry.aliases else ()
        names = [name, *(alias for alias in map(read_name, aliases) if len(alias.joined) > 4)]
        known = (subject for name in names for subject in by_words.get(frozenset(name.keys), ()))
        subject = next((subject for subject in known if _is_same(subject, entry, name)), None)
        if subject is None:
            subjects.append(subject := Subject([], [], name.nature, entry.distance_m))
        _absorb(subject, entry, names)
        for name in names:
            by_words[frozenset(name.keys)].append(subject)
    return sorted(subjects, key=lambda subject: subject.distance_m)


def _wholes(entries: list[Entry]) -> list[Entry]:
    """ "St George's Chapel, Windsor Castle" vouches for a Windsor Castle that has no entry of its own."""
    titles = {read_name(entry.title).text for entry in entries}
    wholes: dict[str, Entry] = {}
    for entry in entries:
        whole = read_name(entry.title).qualifier
        if entry.wiki and whole and whole not in titles and whole[0].isupper() and read_name(whole).has_kind:
            wholes.setdefault(whole, Entry(whole, entry.latitude, entry.longitude, distance_m=entry.distance_m))
    return list(wholes.values())


def _is_same(subject: Subject, entry: Entry, name: Name) -> bool:
    """They share a name or an alias."""
    first = subject.entries[0]
    if entry.wiki and entry.wiki == first.wiki:
        return entry.title == first.title
    apart_m = float(distance_m((first.latitude, first.longitude), (entry.latitude, entry.longitude)))
    if _is_area(entry):
        return apart_m < SAME_TOWN_M and not subject.is_surely_a_sight
    if subject.nature is Nature.AREA and entry.kind:
        return False
    is_unmistakable = name.is_rare and len(name.keys) > 1 and set(name.keys) == set(subject.name.keys)
    return apart_m < (SAME_RARE_NAME_M if is_unmistakable else SAME_THING_M)


def _absorb(subject: Subject, entry: Entry, names: list[Name]) -> None:
    subject.entries.append(entry)
    subject.names += [name for name in dict.fromkeys(names) if name not in subject.names]
    subject.distance_m = min(subject.distance_m, entry.distance_m)
    if entry.wiki and subject.article is None:
        subject.article = entry
    if entry.kind.lower() == "event":
        subject.nature = Nature.TOPIC
    elif _is_area(entry) and not (entry.wiki and names[0].has_kind and not names[0].qualifier):
        subject.nature = Nature.AREA  # editors give many a castle the type "city"


def _is_area(entry: Entry) -> bool:
    return entry.kind.lower().startswith(_AREA_KINDS)


_COUNTRIES = {read_name(country).keys[0] for country in vocabulary.COUNTRIES}  # their entries lie far away


def find_towns(subjects: Sequence[Subject], mentioned: Iterable[Subject]) -> set[str]:
    """The towns' names, as keys joined by spaces. Sets the nature and the parts of the `mentioned` subjects."""
    sights = set()
    for subject in mentioned:
        _study(subject, subjects)
        if subject.nature is Nature.SIGHT and subject.article:
            sights.add(subject.name.keys)
    qualifiers = Counter(subject.name.qualifier for subject in subjects)
    addresses = [read_name(qualifier) for qualifier, count in qualifiers.items() if qualifier and count > 1]
    towns = [name for name in addresses if not name.has_kind and name.keys not in sights]
    towns += [subject.name for subject in subjects if subject.nature is Nature.AREA]
    return {" ".join(name.keys) for name in towns} | _COUNTRIES


def _study(subject: Subject, subjects: Sequence[Subject]) -> None:
    """A town lends its name widely: "Oxford Canal", "Park Town, Oxford", "Diocese of Oxford"."""
    text = subject.name.text
    namesakes = [other for other in subjects if other is not subject and text in other.entries[0].title]
    far = sum(abs(other.distance_m - subject.distance_m) > SPREAD_M for other in namesakes)
    addressed = sum(other.name.qualifier == text for other in namesakes)
    governed = any(other.name.nature is Nature.AREA for other in namesakes)
    subject.parts = len(namesakes) - far
    is_mostly_parts = subject.parts - addressed > far + addressed and not governed
    signs = 0 if is_mostly_parts else far + addressed + 2 * governed
    if subject.nature is Nature.SIGHT and not subject.is_surely_a_sight and signs >= TOWN_SIGNS:
        subject.nature = Nature.AREA
