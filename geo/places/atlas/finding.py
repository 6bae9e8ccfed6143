"""Finding a place by name, with no network. Until the atlas is installed, the packaged towns are searched."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from threading import Lock
from typing import Any, NamedTuple

from anyascii import anyascii
from cachetools import LRUCache, cached

from geo.common.names import read_place_query
from geo.models import AtlasPlace
from geo.models.atlas import label_of
from geo.places.atlas.towns import packaged_places
from search.common.geometry import Area, Position

MOST_FOUND = 8
POINT_RADIUS_M = 200
# How a place's fame is multiplied, by what the words are of it.
WHOLE_NAME, WHOLE_ALIAS, START_OF_NAME, WORD_OF_NAME = 10, 4, 2, 1

_NOT_A_LETTER = re.compile(r"[^a-z0-9]+")


class NamedPlace(NamedTuple):
    id: int | None  # in the atlas, if that is installed
    kind: str
    name: str
    town: str
    region: str
    country: str
    latitude: float
    longitude: float
    radius_m: float
    fame: int

    @property
    def label(self) -> str:
        return label_of(self.name, self.town, self.country)

    @property
    def area(self) -> Area:
        return Area(Position(self.latitude, self.longitude), self.radius_m)


class _Lines:
    """A text for each place, kept as one string, which is small and quick to scan."""

    def __init__(self, texts: list[str]) -> None:
        self._text = "\n".join(["", *texts, ""])
        self._starts = list(accumulate((len(text) + 1 for text in texts), initial=0))

    def holding(self, part: str) -> Iterable[int]:
        return (bisect_right(self._starts, found.start()) - 1 for found in re.finditer(re.escape(part), self._text))


class _Index:
    def __init__(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self.places, aliases = [], []
        for *fields, others in rows:
            self.places.append(NamedPlace(*fields))
            aliases.append(others.casefold() + "\n")
        self.names = _Lines([f"{_plain(place.name)}\n" for place in self.places])
        self.aliases = _Lines(aliases)

    def best(self, name: str, within: str) -> list[NamedPlace]:
        if not (plain := _plain(name)):
            return []
        weights: dict[int, int] = {}
        for weight, lines, part in (
            (WORD_OF_NAME, self.names, f" {plain}"),
            (START_OF_NAME, self.names, f"\n{plain}"),
            (WHOLE_ALIAS, self.aliases, f"\n{name.casefold()}\n"),
            (WHOLE_NAME, self.names, f"\n{plain}\n"),
        ):
            weights |= dict.fromkeys(lines.holding(part), weight)
        ranked = (self.places[at] for at in sorted(weights, key=lambda at: -weights[at] * (self.places[at].fame + 1)))
        words = _plain(within).split()
        return [place for place in ranked if not words or _lies_in(place, words)][:MOST_FOUND]


def find_places(text: str) -> list[NamedPlace]:
    """Best first. What follows the name, as in "Oxford, Alabama", narrows it. Coordinates stand for themselves."""
    text, position = read_place_query(text)
    if position:
        return [NamedPlace(None, "point", text, "", "", "", *position, POINT_RADIUS_M, 0)]
    index = _current_index()
    words = text.replace(",", " ").split()
    for length in range(len(words), 0, -1):
        if found := index.best(" ".join(words[:length]), " ".join(words[length:])):
            return found
    return []


def _current_index() -> _Index:
    return _index(AtlasPlace.objects.values_list("pk", "key").order_by("pk").last())


@cached(LRUCache(1), lock=Lock())
def _index(newest: tuple[int, str] | None) -> _Index:
    fields = (*NamedPlace._fields, "aliases")
    if newest is None:
        return _Index(tuple(getattr(place, name) for name in fields) for place in packaged_places(regions=False))
    return _Index(AtlasPlace.objects.values_list(*fields).iterator())


def _plain(text: str) -> str:
    return _NOT_A_LETTER.sub(" ", anyascii(text).lower()).strip()


def _lies_in(place: NamedPlace, words: list[str]) -> bool:
    around = _plain(f"{place.town} {place.region} {place.country}")
    return all(f" {word}" in f" {around}" for word in words)
