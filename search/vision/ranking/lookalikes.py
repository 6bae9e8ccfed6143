"""Finds what confusers are learnt from: photos that look alike although they were taken far apart."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from search.common.geometry import distance_m
from search.vision.features.description import Description
from search.vision.indexing.top import top
from search.vision.parameters import RIVALRY
from search.vision.ranking.catalogue import Catalogue

PHOTOS = 300
LOOKALIKES = 40
DEPTH = 2000  # neighbours to go through for them, since those of the same place come first


def far_lookalikes(catalogue: Catalogue, allowed: NDArray[np.bool_]) -> Iterator[tuple[Description, list[Description]]]:
    """A sample of the photos that have a position, each with its look-alikes from other places."""
    placed = allowed & catalogue.placed
    sample = np.random.default_rng(0).permutation(np.flatnonzero(placed))[:PHOTOS]
    photos = catalogue.fetch(catalogue.ids[sample].tolist())
    for row in sample:
        if photo := photos.get(int(catalogue.ids[row])):
            alike = top(_likeness(catalogue, photo, placed), DEPTH, placed)
            far = alike[distance_m(catalogue.positions[row], catalogue.positions[alike]) > RIVALRY.same_place_m]
            yield photo, list(catalogue.fetch(catalogue.ids[far[:LOOKALIKES]].tolist()).values())


def _likeness(catalogue: Catalogue, photo: Description, among: NDArray[np.bool_]) -> NDArray[np.float32]:
    if photo.model and photo.model == catalogue.codebook.model:
        return catalogue.similarity(photo.vector, among)
    return catalogue.by_sift(catalogue.codebook.sift.sign(photo.sift), among)
