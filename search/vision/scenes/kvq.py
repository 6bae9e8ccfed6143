"""Kernel vector quantisation (Tipping and Schölkopf 2001): few centres, all real points, with every point near one.

The caller's metric and radius arrive as `reach`, a sparse (C, N) matrix whose non-zero entries say that candidate c is
within the radius of point n. It is square, with a full diagonal, when every point is a candidate. A centre's cluster
is its row, so clusters overlap. Points that no candidate reaches are left out. Of two equal rows, the earlier wins.
"""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from scipy.sparse import csr_array

LARGEST_PROGRAMME = 100  # candidates or points; the solver's time grows much faster than its input


def cover(reach: csr_array) -> NDArray[np.int64]:
    """The rows chosen as centres, largest cluster first. None is redundant. C or N may be 0."""
    return cover_by_programme(reach) if max(reach.shape) <= LARGEST_PROGRAMME else cover_greedily(reach)


def cover_by_programme(reach: csr_array) -> NDArray[np.int64]:
    """Minimise the centres' total weight while each point gets a weight of 1, then drop the lightest that can go."""
    reach = csr_array(reach != 0)
    if reach.nnz == 0:
        return np.empty(0, np.int64)
    sizes = np.diff(reach.indptr)
    demands = csr_array(reach.T, dtype=np.float64)[np.unique(reach.indices)]
    # Among equally small covers, this prefers the one with larger clusters, then earlier rows.
    costs = 1 + np.argsort(np.argsort(-sizes, kind="stable")) / len(sizes) ** 2
    weights = linprog(costs, A_ub=-demands, b_ub=-np.ones(demands.shape[0]), method="highs-ds").x
    lightest_first = np.lexsort((sizes, weights.round(6)))
    return _prune(reach, lightest_first[weights[lightest_first] > 1e-9].tolist())


def cover_greedily(reach: csr_array) -> NDArray[np.int64]:
    """Keep taking the candidate that reaches most of what is left: near-linear in the non-zero entries."""
    reach = csr_array(reach != 0)
    left = np.ones(reach.shape[1], bool)
    queue = [(-size, row) for row, size in enumerate(np.diff(reach.indptr).tolist()) if size]
    heapq.heapify(queue)
    chosen = []
    while queue:
        # Gains only fall, so a stale one is an upper bound and only the head needs counting again.
        stale, row = heapq.heappop(queue)
        points = cluster_of(reach, row)
        gain = int(np.count_nonzero(left[points]))
        if gain == -stale:
            chosen.append(row)
            left[points] = False
        elif gain:
            heapq.heappush(queue, (-gain, row))
    return _prune(reach, chosen[::-1])


def cluster_of(reach: csr_array, row: int) -> NDArray[np.integer]:
    """The columns stored in one row."""
    points: NDArray[np.integer] = reach.indices[reach.indptr[row] : reach.indptr[row + 1]]
    return points


def _prune(reach: csr_array, weakest_first: list[int]) -> NDArray[np.int64]:
    times_covered = np.bincount(reach[weakest_first].indices, minlength=reach.shape[1])
    kept = []
    for row in weakest_first:
        points = cluster_of(reach, row)
        if times_covered[points].min() > 1:
            times_covered[points] -= 1
        else:
            kept.append((-len(points), row))
    return np.array([row for _, row in sorted(kept)], np.int64)
