"""Exact nearest neighbours among binary codes."""

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.kernels import kernel, popcount

# A distance and an index share one int32, so that a minimum finds both at once, and vectorises.
INDEX_BITS = 20
INDEX_MASK = (1 << INDEX_BITS) - 1
FAR = 1023  # the distance to a neighbour that does not exist
NOBODY = FAR << INDEX_BITS


@kernel
def _keys(code: Codes, columns: Codes, out: NDArray[np.int32]) -> None:
    """The distance and index of each of (W, M) transposed codes, from one code (W,)."""
    for w in range(0, len(code), 4):
        a, b, c, d = code[w], code[w + 1], code[w + 2], code[w + 3]
        first, second, third, fourth = columns[w], columns[w + 1], columns[w + 2], columns[w + 3]
        for j in range(len(out)):
            count = popcount(a ^ first[j]) + popcount(b ^ second[j]) + popcount(c ^ third[j]) + popcount(d ^ fourth[j])
            out[j] = np.int32(count << INDEX_BITS) + (out[j] if w else np.int32(j))


@kernel
def mutual_neighbours(query: Codes, stored: Codes) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each of (N, W) codes: its partner among (M, W) codes, and the distance to its nearest one.

    The partner is the nearest code if that one's nearest is this one, otherwise -1. N or M may be 0.
    """
    columns = np.ascontiguousarray(stored.T)
    row = np.empty(len(stored), np.int32)
    backward = np.full(len(stored), NOBODY, np.int32)
    partners, distances = np.empty(len(query), np.int32), np.empty(len(query), np.int32)
    for i in range(len(query)):
        _keys(query[i], columns, row)
        best = np.int32(NOBODY)
        for j in range(len(row)):
            best = min(best, row[j])
            backward[j] = min(backward[j], np.int32(row[j] & ~INDEX_MASK | i))
        partners[i], distances[i] = best & INDEX_MASK, best >> INDEX_BITS
    for i in range(len(query)):
        if len(stored) == 0 or backward[partners[i]] & INDEX_MASK != i:
            partners[i] = -1
    return partners, distances


@kernel
def nearest(query: Codes, stored: Codes, count: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Indices and distances, both (N, count), of the nearest among (M, W) codes. `count` is at most M."""
    columns = np.ascontiguousarray(stored.T)
    row = np.empty(len(stored), np.int32)
    indices, distances = np.empty((len(query), count), np.int32), np.empty((len(query), count), np.int32)
    for i in range(len(query)):
        _keys(query[i], columns, row)
        for k in range(count):
            best = np.int32(NOBODY)
            for j in range(len(row)):
                best = min(best, row[j])
            indices[i, k], distances[i, k] = best & INDEX_MASK, best >> INDEX_BITS
            row[best & INDEX_MASK] = NOBODY
    return indices, distances
