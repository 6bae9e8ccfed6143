"""Choosing, among the gazetteer's entries near a position, the one that some photos look like."""

import numpy as np

from geo.guess.scoring import fitted
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.lookup import entries_around
from search.common.geometry import Position
from search.engine.meanings import Meanings, current_world_model, kept_meanings

MOST_COMPARED = 30
REACH_M = 1500
FIT_WEIGHT = 100.0
NEAR_M = 50  # geotags are no better than this
DISTANCE_WEIGHT = 1.0
LEAST_FIT = 0.03  # below it, the photos show none of them


def names_by_looks(meanings: Meanings, position: Position) -> list[Entry]:
    """The best first, for (N, D) photos of one subject. None if no entry fits."""
    near: dict[str, Entry] = {}
    for entry in entries_around(position):
        if entry.distance_m <= REACH_M and (entry.title not in near or entry.wiki > near[entry.title].wiki):
            near[entry.title] = entry
    entries = list(near.values())[:MOST_COMPARED]
    fits = kept_meanings([entry.title for entry in entries]) @ (
        meanings.mean(axis=0) - fitted(current_world_model().name).typical
    )
    odds = FIT_WEIGHT * fits - DISTANCE_WEIGHT * np.log([NEAR_M + entry.distance_m for entry in entries])
    return [entries[at] for at in np.argsort(-odds) if fits[at] >= LEAST_FIT]
