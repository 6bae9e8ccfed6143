"""Hough pyramid matching (Tolias and Avrithis 2011): geometric agreement in time linear in the matches."""

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel

LEVELS = 4
BINS = 32  # along each axis of the finest level
SHIFT_RANGE = 2.4  # in longer sides
LOG2_SCALE_RANGE = 8.0


@kernel
def transformation_bins(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.int32]:
    """(N, 3) frames of each side give the finest (N, 3) bin of each match's shift and change of scale."""
    bins = np.empty((len(a), 3), np.int32)
    for i in range(len(a)):
        # Each side is scaled half-way, about a point near its middle, to keep noise in the scale out of the shift.
        half = np.sqrt(b[i, 2] / a[i, 2])
        x = ((b[i, 0] - 0.45) / half - (a[i, 0] - 0.45) * half) / SHIFT_RANGE
        y = ((b[i, 1] - 0.4) / half - (a[i, 1] - 0.4) * half) / SHIFT_RANGE
        scale = 2 * np.log2(half) / LOG2_SCALE_RANGE
        for axis, value in enumerate((float(x), float(y), float(scale))):
            # The offset keeps the commonest transformation, none at all, off the edges of the bins.
            bins[i, axis] = min(max(int((value + 0.33) * BINS + BINS // 4), 0), BINS - 1)
    return bins


@kernel
def _strengths(bins: NDArray[np.int32], kept: NDArray[np.bool_]) -> NDArray[np.float32]:
    strengths, grouped = np.zeros(len(bins), np.float32), np.zeros(len(bins), np.int32)
    for level in range(LEVELS):
        side = BINS >> level
        cells = ((bins[:, 0] >> level) * side + (bins[:, 1] >> level)) * side + (bins[:, 2] >> level)
        counts = np.zeros(side**3, np.int16)
        for i in range(len(bins)):
            counts[cells[i]] += kept[i]
        for i in range(len(bins)):
            if kept[i]:
                others = counts[cells[i]] - 1
                strengths[i] += (others - grouped[i]) / 4**level
                grouped[i] = others
    return strengths


@kernel
def hough_pyramid(
    a: NDArray[np.float32], b: NDArray[np.float32], a_ids: NDArray[np.int32], b_ids: NDArray[np.int32]
) -> NDArray[np.float32]:
    """The strength (N,) of each match: how many others share its transformation, the closer the more.

    `a` and `b` are the (N, 3) frames of the features `a_ids` and `b_ids`. Of several matches to one feature only
    the strongest counts, and the rest get 0. N may be 0.
    """
    bins = transformation_bins(a, b)
    kept = np.ones(len(a), np.bool_)
    strengths = _strengths(bins, kept)
    if len(a) == 0:
        return strengths
    for ids in (a_ids, b_ids):
        winner = np.full(ids.max() + 1, -1, np.int32)
        for i in range(len(ids)):
            if kept[i] and (winner[ids[i]] < 0 or strengths[i] > strengths[winner[ids[i]]]):
                winner[ids[i]] = i
        for i in range(len(ids)):
            kept[i] = winner[ids[i]] == i
    return strengths if kept.all() else _strengths(bins, kept)
