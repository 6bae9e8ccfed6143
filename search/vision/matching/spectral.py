"""Spectral matching (Scott and Longuet-Higgins 1991): one-to-one pairs from the SVD of a proximity matrix.

Position alone pairs points only after a small movement, so proximity is multiplied by likeness (Pilu 1997).
"""

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.neighbours import mutual_neighbours
from search.vision.matching.tentative import Tentative
from search.vision.parameters import MATCHING

SIGMA = 0.3  # in longer sides: about as far as a point is expected to move
SIGMA_BITS = MATCHING.max_sift_bits / 3  # so that likeness has all but vanished where matches are no longer accepted
MAX_FEATURES = 1000  # of each photo, strongest first, since the SVD takes cubic time


def pair_by_svd(proximity: NDArray[np.float32]) -> NDArray[np.intp]:
    """The column (M,) that each row of an (M, N) matrix is paired with, or -1. M and N are at least 1."""
    from scipy.linalg import svd

    left, _, right = svd(proximity, full_matrices=False)
    pairing = left @ right  # every singular value replaced by 1
    columns = pairing.argmax(axis=1)
    return np.where(pairing.argmax(axis=0)[columns] == np.arange(len(columns)), columns, -1)


def spectral_matches(query: Description, photo: Description) -> Tentative:
    _, forward = mutual_neighbours(query.sift, photo.sift)
    _, backward = mutual_neighbours(photo.sift, query.sift)
    partners = np.full(len(forward), -1, np.int32)
    # A feature that is like nothing in the other photo could not be accepted, and would only slow the SVD.
    rows, columns = (np.flatnonzero(bits <= MATCHING.max_sift_bits)[:MAX_FEATURES] for bits in (forward, backward))
    if len(rows):
        bits = np.bitwise_count(query.sift[rows, None] ^ photo.sift[columns]).sum(axis=2, dtype=np.float32)
        moved = query.frames[rows, None, :2] - photo.frames[columns, :2]
        chosen = pair_by_svd(np.exp(-((moved**2).sum(axis=2) / SIGMA**2 + (bits / SIGMA_BITS) ** 2) / 2))
        paired = (chosen >= 0) & (bits[np.arange(len(rows)), chosen] <= MATCHING.max_sift_bits)
        partners[rows[paired]] = columns[chosen[paired]]
    return Tentative(partners, forward)
