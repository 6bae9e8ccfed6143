"""Verifies a pair of photos by their DINOv2 patches, which still match where light or season defeats SIFT."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.kernels import kernel
from search.vision.matching.neighbours import mutual_neighbours

REACH = 2  # patches on each side that can support a match


@dataclass(frozen=True, kw_only=True, eq=False)
class PatchMatch:
    nearest: NDArray[np.int32]  # (P,): from every query patch to its nearest in the photo, in bits
    partners: NDArray[np.int32]  # (P,): -1 where the match is not mutual
    support: NDArray[np.int32]  # (P,): neighbouring matches that keep their arrangement, this one included


def match_patches(query: Description, photo: Description) -> PatchMatch:
    partners, nearest = mutual_neighbours(query.patches, photo.patches[: None if photo.model == query.model else 0])
    return PatchMatch(nearest=nearest, partners=partners, support=grid_support(partners, *query.grid, photo.grid[1]))


@kernel
def grid_support(partners: NDArray[np.int32], rows: int, columns: int, photo_columns: int) -> NDArray[np.int32]:
    support = np.zeros(len(partners), np.int32)
    shifts = np.empty((len(partners), 2), np.int32)
    for i, partner in enumerate(partners):
        if partner >= 0:
            shifts[i, 0], shifts[i, 1] = partner // photo_columns - i // columns, partner % photo_columns - i % columns
    for i, partner in enumerate(partners):
        if partner >= 0:
            y, x = divmod(i, columns)
            for row in range(max(0, y - REACH), min(rows, y + REACH + 1)):
                for j in range(row * columns + max(0, x - REACH), row * columns + min(columns, x + REACH + 1)):
                    if partners[j] >= 0 and max(abs(shifts[j, 0] - shifts[i, 0]), abs(shifts[j, 1] - shifts[i, 1])) < 2:
                        support[i] += 1
    return support
