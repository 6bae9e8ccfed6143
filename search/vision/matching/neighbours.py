"""Exact nearest neighbours among binary codes of 256 or 512 bits."""

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.kernels import inlined, kernel
from search.vision.matching.hamming import LANES, Words, block_distances

# A distance and an index share one int32, so that a minimum finds both at once, and vectorises.
INDEX_BITS = 20
INDEX_MASK = (1 << INDEX_BITS) - 1
FAR = 1023  # the distance to a neighbour that does not exist
NOBODY = FAR << INDEX_BITS
RUN = 64  # codes that the vectorised loops take at once; a remainder would go one by one


@kernel
def _blocks(stored: Codes) -> Words:
    """(M, W) codes as (B, 2 W, LANES), filled up with copies of the last, which lose every tie."""
    if stored.shape[1] not in (4, 8):
        raise ValueError("Codes must have 256 or 512 bits.")
    words = np.ascontiguousarray(stored).view(np.uint32)
    count = -(-len(words) // RUN) * RUN
    blocks = np.empty((count // LANES, words.shape[1], LANES), np.uint32)
    for j in range(count):
        for w in range(words.shape[1]):
            blocks[j // LANES, w, j % LANES] = words[min(j, len(words) - 1), w]
    return blocks


@inlined
def _distances(code: Words, blocks: Words, row: NDArray[np.int32]) -> None:
    if blocks.shape[1] == 8:
        for block in range(len(blocks)):
            block_distances(code, blocks, row, block, 8)
    else:
        for block in range(len(blocks)):
            block_distances(code, blocks, row, block, 16)


@kernel
def mutual_neighbours(query: Codes, stored: Codes, within: int = FAR) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each of (N, W) codes: its partner among (M, W) codes, and the distance to its nearest one.

    The partner is the nearest code if it is `within` so many bits and its own nearest is this one, otherwise -1.
    N or M may be 0.
    """
    codes, blocks = np.ascontiguousarray(query).view(np.uint32), _blocks(stored)
    row, backward = np.empty(len(blocks) * LANES, np.int32), np.full(len(blocks) * LANES, NOBODY, np.int32)
    partners, distances = np.empty(len(query), np.int32), np.empty(len(query), np.int32)
    for i in range(len(query)):
        _distances(codes[i], blocks, row)
        best = np.int32(NOBODY)
        for j in range(len(row)):
            distance = np.int32(row[j] << INDEX_BITS)
            best, backward[j] = min(best, np.int32(distance | j)), min(backward[j], np.int32(distance | i))
        partners[i], distances[i] = best & INDEX_MASK, best >> INDEX_BITS
    for i in range(len(query)):
        if len(stored) == 0 or distances[i] > within or backward[partners[i]] & INDEX_MASK != i:
            partners[i] = -1
    return partners, distances


@kernel
def mutual_neighbours_in_each(
    query: Codes, stored: Codes, starts: NDArray[np.intp]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """As (K, N), for the K photos whose codes lie between (K + 1,) `starts`."""
    partners = np.empty((len(starts) - 1, len(query)), np.int32)
    distances = np.empty_like(partners)
    for k in range(len(partners)):
        partners[k], distances[k] = mutual_neighbours(query, stored[starts[k] : starts[k + 1]], FAR)
    return partners, distances


@kernel
def nearest(query: Codes, stored: Codes, count: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Indices and distances, both (N, count), of the nearest among (M, W) codes. `count` is at most M."""
    codes, blocks = np.ascontiguousarray(query).view(np.uint32), _blocks(stored)
    row = np.empty(len(blocks) * LANES, np.int32)
    indices, distances = np.empty((len(query), count), np.int32), np.empty((len(query), count), np.int32)
    for i in range(len(query)):
        _distances(codes[i], blocks, row)
        row[len(stored) :] = FAR
        for k in range(count):
            best = np.int32(NOBODY)
            for j in range(len(row)):
                best = min(best, np.int32(row[j] << INDEX_BITS | j))
            indices[i, k], distances[i, k] = best & INDEX_MASK, best >> INDEX_BITS
            row[best & INDEX_MASK] = FAR
    return indices, distances
