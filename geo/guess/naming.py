"""Choosing, among the gazetteer's entries near a position, the one that some photos look like."""

from collections import Counter

import numpy as np

from geo.common.bounds import Bounds
from geo.guess.scoring import fitted
from geo.models import AtlasPlace
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.lookup import entries_around
from search.common.geometry import Area, Position
from search.engine.meanings import Meanings, current_world_model, kept_meanings

REACH_M = 1500
NEAREST, BEST_KNOWN = 16, 4  # entries that are compared
FIT_WEIGHT, FAME_WEIGHT = 100, 0.5  # against the logarithm of the distance
NEAR_M = 50  # geotags are no better than this
LEAST_FIT = 0.03  # below it, the photos show something else


def names_by_looks(meanings: Meanings, position: Position) -> list[Entry]:
    """The best first, for (N, D) photos of one subject. Empty if no entry fits."""
    near: dict[str, Entry] = {}
    for entry in entries_around(position):
        if entry.distance_m <= REACH_M and (entry.title not in near or entry.wiki > near[entry.title].wiki):
            near[entry.title] = entry
    fame = _fame_around(position)
    known = [title for title, _ in fame.most_common() if title in near]
    titles = list(dict.fromkeys([*near][:NEAREST] + known[:BEST_KNOWN]))
    fits = kept_meanings(titles) @ (meanings.mean(axis=0) - fitted(current_world_model().name).typical)
    odds = FIT_WEIGHT * fits + FAME_WEIGHT * np.log1p([fame[title] for title in titles])
    odds -= np.log([NEAR_M + near[title].distance_m for title in titles])
    return [near[titles[at]] for at in np.argsort(-odds) if fits[at] >= LEAST_FIT]


def _fame_around(position: Position) -> Counter[str]:
    """By the title that a sight has in the gazetteer."""
    box = Bounds.around(Area(position, REACH_M))
    sights = AtlasPlace.objects.filter(
        kind=AtlasPlace.Kind.SIGHT, latitude__range=(box.south, box.north), longitude__range=(box.west, box.east)
    )
    return Counter({article or name: fame for article, name, fame in sights.values_list("article", "name", "fame")})
