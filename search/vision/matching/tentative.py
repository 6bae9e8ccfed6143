"""The first half of a matcher: which features look alike, before any geometry."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.neighbours import mutual_neighbours
from search.vision.parameters import MATCHING


class Tentative(NamedTuple):
    partners: NDArray[np.int32]  # (N,): each query feature's match in the photo, or -1
    nearest: NDArray[np.int32]  # (N,): from every query feature to its nearest in the photo, in bits


Proposer = Callable[[Description, Description], Tentative]  # a query and a photo


def mutual_matches(query: Description, photo: Description) -> Tentative:
    return Tentative(*mutual_neighbours(query.sift, photo.sift, MATCHING.max_sift_bits))
