"""Finds what confusers are learnt from: photos that look alike although they were taken far apart."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from search.common.geometry import distance_m
from search.vision.features.description import Description
from search.vision.parameters import RIVALRY
from search.vision.ranking.catalogue import Catalogue
from search.vision.ranking.fusion import top

PHOTOS = 300
LOOKALIKES = 40
DEPTH = 2000  # neighbours to go through for them, since those of the same place come first


def far_lookalikes(catalogue: Catalogue, allowed: NDArray[np.bool_]) -> Iterator[tuple[Description, list[Description]]]:
    """A sample of the photos that have a position, each with its look-alikes from other places."""
    placed = np.flatnonzero(allowed & ~np.isnan(catalogue.positions[:, 0]))
    sample = np.random.default_rng(0).permutation(placed)[:PHOTOS]
    if not len(sample):
        return
    photos = catalogue.fetch(catalogue.ids[sample].tolist())
    for row, alike in zip(sample, _neighbours(catalogue, sample, placed, photos), strict=True):
        far = alike[distance_m(catalogue.positions[row], catalogue.positions[alike]) > RIVALRY.same_place_m][
            :LOOKALIKES
        ]
        if photo := photos.get(int(catalogue.ids[row])):
            yield photo, list(catalogue.fetch(catalogue.ids[far].tolist()).values())


def _neighbours(
    catalogue: Catalogue, sample: NDArray[np.intp], among: NDArray[np.intp], photos: dict[int, Description]
) -> Iterator[NDArray[np.intp]]:
    if catalogue.codebook.model:
        vectors = np.concatenate([segment.vectors.exact for segment in catalogue.segments])
        yield from (among[top(scores[among], DEPTH)] for scores in vectors[sample] @ vectors.T)
        return
    for photo in map(photos.get, catalogue.ids[sample].tolist()):
        yield among[top(catalogue.score(catalogue.codebook.probe(photo))[1, among], DEPTH)] if photo else among[:0]
