"""Verifies photos by their DINOv2 patches, which still match where light or season defeats SIFT."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.kernels import kernel
from search.vision.matching.neighbours import FAR, mutual_neighbours_in_each

REACH = 2  # patches on each side that can support a match


class PatchMatches(NamedTuple):
    nearest: NDArray[np.int32]  # (K, P): from every query patch to its nearest in each photo, in bits
    partners: NDArray[np.int32]  # (K, P): -1 where the match is not mutual
    support: NDArray[np.int32]  # (K, P): neighbouring matches that keep their arrangement, this one included


def match_patches(query: Description, photos: Sequence[Description]) -> PatchMatches:
    """Among the scenery alone. There is at least one photo, and all were described by the same model."""
    own, theirs = query.scenery.patch_ids, [photo.scenery.patch_ids for photo in photos]
    # End to end, so that a kernel can go through them all without holding the GIL.
    codes = np.concatenate([photo.patches.take(ids, axis=0) for photo, ids in zip(photos, theirs, strict=True)])
    starts = np.cumsum([0, *map(len, theirs)])
    found, distances = mutual_neighbours_in_each(query.patches[own], codes, starts)
    partners, nearest = (np.full((len(photos), len(query.patches)), blank, np.int32) for blank in (-1, FAR))
    partners[:, own] = np.concatenate([*theirs, [-1]])[np.where(found < 0, -1, starts[:-1, None] + found)]
    nearest[:, own] = distances
    columns = np.array([photo.grid[1] for photo in photos])
    return PatchMatches(nearest, partners, _support_in_each(partners, *query.grid, columns))


@kernel
def _support_in_each(
    partners: NDArray[np.int32], rows: int, columns: int, photo_columns: NDArray[np.intp]
) -> NDArray[np.int32]:
    support = np.empty_like(partners)
    for k in range(len(partners)):
        support[k] = grid_support(partners[k], rows, columns, photo_columns[k])
    return support


@kernel
def grid_support(partners: NDArray[np.int32], rows: int, columns: int, photo_columns: int) -> NDArray[np.int32]:
    # With a margin around the grid, and a shift for "no match" that agrees with none, the window needs no branches.
    shifts = np.full((2, rows + 2 * REACH, columns + 2 * REACH), 1 << 20, np.int32)
    matched = np.flatnonzero(partners >= 0)
    for i in matched:
        (y, x), (photo_y, photo_x) = divmod(i, columns), divmod(partners[i], photo_columns)
        shifts[0, y + REACH, x + REACH], shifts[1, y + REACH, x + REACH] = photo_y - y, photo_x - x
    support = np.zeros(len(partners), np.int32)
    for i in matched:
        y, x = divmod(i, columns)
        down, across, agreeing = shifts[0, y + REACH, x + REACH], shifts[1, y + REACH, x + REACH], 0
        for j in range(2 * REACH + 1):
            for k in range(2 * REACH + 1):
                agreeing += (abs(shifts[0, y + j, x + k] - down) < 2) & (abs(shifts[1, y + j, x + k] - across) < 2)
        support[i] = agreeing
    return support
