"""Sights: reading a table of them, and working out which town and country each lies in."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geo.models import AtlasPlace
from geo.places.atlas.store import save_places
from geo.places.atlas.towns import divisions
from geo.places.gazetteer.entries import MAX_TITLE, wiki_title
from geo.places.gazetteer.files import unpacked, unquoted
from geo.places.gazetteer.loaded import Loaded
from search.common.errors import UnreadableInput
from search.common.geometry import EARTH_RADIUS_M, Position, distance_m, to_unit_vectors
from search.formats.coordinates import number_or_nan, parse_position, split_pair
from search.formats.encodings import text_lines
from search.formats.tables import Names, read_rows
from search.formats.text import tidy

USUAL_FAME = 10  # for a sight whose fame is not given, which does not mean obscure
MOST_FAME = 1000
SIGHT_RADIUS_M = 1000
WIDE_SIGHTS_M = {"mountain": 10_000, "volcano": 10_000, "lake": 10_000, "island": 10_000, "national park": 25_000}
TOWN_REACH_M = 20_000
TOWN_CORE_M = 2000  # within this, being nearer to one town's centre than to another's means little
TOWNS_COMPARED = 40  # a city's districts are listed as towns too

_ITEM = re.compile(r"Q\d+$")
_HEADINGS: Names = {
    "name": ("name", "label", "itemlabel", "title"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "fame": ("sitelinks", "fame"),
    "category": ("kind", "type"),
    "article": ("wikipedia", "article"),
    "image": ("image",),
    "commons_category": ("commonscategory", "commons"),
}


class Sight(NamedTuple):
    name: str
    position: Position
    fame: int = USUAL_FAME
    category: str = ""
    article: str = ""
    image: str = ""
    commons_category: str = ""


def read_sights(path: Path) -> tuple[list[Sight], Loaded]:
    """Raises UnreadableInput."""
    loaded, sights = Loaded(), []
    with unpacked(path) as file:
        rows = read_rows(text_lines(file, "", loaded.guesses.append), _HEADINGS, bare_tabs=True)
    for row in rows:
        try:
            sights.append(to_sight(row.known))
        except UnreadableInput as error:
            loaded.report(row.line, str(error))
    if not sights:
        advice = "It holds no usable sights. Each needs a “name”, a “latitude” and a “longitude”."
        raise UnreadableInput(" ".join([advice, *loaded.problems]))
    return sights, loaded


def to_sight(cells: dict[str, str]) -> Sight:
    """By the names of `_HEADINGS`. Raises UnreadableInput."""
    text = {name: unquoted(tidy(cells.get(name, ""))) for name in (*_HEADINGS, "coordinates")}
    article = wiki_title(text["article"]) or text["article"]
    name = article if _ITEM.match(text["name"]) else text["name"]  # an item with no label shows its id
    if not 0 < len(name) <= MAX_TITLE:
        raise UnreadableInput("its name is missing or overlong")
    pair = split_pair(text["coordinates"]) if text["coordinates"] else (text["latitude"], text["longitude"])
    if not (position := parse_position(*pair)):
        raise UnreadableInput("0, 0 is no position")
    fame = number_or_nan(text["fame"])
    return Sight(
        name,
        position,
        fame=int(min(fame, MOST_FAME)) if fame >= 0 else USUAL_FAME,
        category=text["category"].lower(),
        article=article,
        image=wiki_title(text["image"]).removeprefix("Special:FilePath/") or text["image"],
        commons_category=text["commons_category"].removeprefix("Category:"),
    )


def save_sights(sights: Sequence[Sight]) -> int:
    """The towns must have been loaded. Returns how many are distinct."""
    if not sights:
        return 0
    positions = [sight.position for sight in sights]
    places = [
        AtlasPlace(
            key=f"sight:{sight.name}:{sight.position.latitude:.2f},{sight.position.longitude:.2f}",
            kind=AtlasPlace.Kind.SIGHT,
            name=sight.name,
            category=sight.category,
            town=town,
            region=region,
            country=country,
            latitude=sight.position.latitude,
            longitude=sight.position.longitude,
            radius_m=WIDE_SIGHTS_M.get(sight.category, SIGHT_RADIUS_M),
            fame=sight.fame,
            article=sight.article,
            image=sight.image,
            commons_category=sight.commons_category,
        )
        for sight, (town, region, country) in zip(sights, _addresses(positions), strict=True)
        if sight.name != town  # some towns are listed as attractions
    ]
    return save_places(places)


def _addresses(positions: Sequence[Position]) -> Iterator[tuple[str, str, str]]:
    """The town, region and country of each. By a border the nearest village and the town may disagree."""
    for position, town, (region, country) in zip(positions, _towns_of(positions), divisions(positions), strict=True):
        if town and town.country == country:
            yield town.name, region, country
        elif town and distance_m(position, town.position) < town.radius_m:
            yield town.name, town.region, town.country
        else:
            yield "", region, country


def _towns_of(positions: Sequence[Position]) -> list[AtlasPlace | None]:
    """The town that pulls hardest, by size and nearness: the Eiffel Tower is in Paris, and not in a district of it."""
    from scipy.spatial import KDTree

    if not (towns := list(AtlasPlace.objects.filter(kind=AtlasPlace.Kind.TOWN).defer("aliases"))):
        return [None] * len(positions)
    tree = KDTree(to_unit_vectors([town.position for town in towns]) * EARTH_RADIUS_M)
    away_m, near = tree.query(
        to_unit_vectors(positions) * EARTH_RADIUS_M, k=TOWNS_COMPARED, distance_upper_bound=TOWN_REACH_M
    )
    # The tree marks a missing neighbour by the index after the last.
    or_none, people = [*towns, None], np.array([*(town.population + 1 for town in towns), 0])
    strongest = (people[near] / (away_m + TOWN_CORE_M) ** 2).argmax(axis=1)
    return [or_none[index] for index in near[np.arange(len(near)), strongest]]
