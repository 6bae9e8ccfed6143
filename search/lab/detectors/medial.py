"""The medial feature detector (Avrithis and Rapantzikos 2011): regions that boundaries enclose well.

There is no edge detection and no scale space. Every pixel is a boundary at a cost that falls with its gradient. The
medial axis of the resulting distance map has a peak inside each region, and a saddle in each gap of its boundary.
Parts are joined across the widest gaps first, and a union is a feature if its remaining gaps are small for its area.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.boundaries import gradient, root, strong
from search.lab.detectors.ellipses import MOMENTS, Ellipses, fit_ellipses
from search.lab.detectors.medial_axis import decompose, medial_axis, weighted_distance
from search.vision.kernels import kernel


@dataclass(frozen=True, kw_only=True)
class MedialParams:
    blurs_px: tuple[float, ...] = (1.0, 3.0)  # the first places sharp boundaries, and the second finds soft ones
    strong_cost_px: float = 1.0  # a strong boundary counts as a gap this wide; one half as strong, as twice this
    max_fragmentation: float = 0.3  # once weighed by size and shape


def find_medial(grey: NDArray[np.uint8], params: MedialParams) -> Ellipses:
    """Best enclosed first."""
    magnitudes = np.zeros(grey.shape, np.float32)
    for blur in params.blurs_px:
        magnitudes += blur * cv2.magnitude(*gradient(grey, blur))
    cost = np.asarray(params.strong_cost_px / (magnitudes / strong(magnitudes) + 1e-4), np.float32)
    height, sources = weighted_distance(cost)
    parts = decompose(height, medial_axis(height, sources))
    pairs, gaps = _saddles(parts, height)
    widest = np.argsort(-gaps, kind="stable")
    moments, fragmentation = _unions(_part_moments(parts), pairs[widest], gaps[widest])
    found, areas = fit_ellipses(moments), moments[:, 0]
    # Small unions close by luck, and ragged ones change shape between views, so both must be better enclosed.
    filled = areas / (np.pi * found.radii**2)
    fragmentation /= filled**2 * areas**0.25
    enclosed = np.flatnonzero(fragmentation < params.max_fragmentation)
    return found.take(enclosed[np.argsort(fragmentation[enclosed], kind="stable")])


@kernel
def _part_moments(parts: NDArray[np.int32]) -> NDArray[np.float64]:
    moments = np.zeros((parts.max() + 1, MOMENTS))
    for y in range(parts.shape[0]):
        for x in range(parts.shape[1]):
            for column, term in enumerate((1, x, y, x * x, x * y, y * y)):
                moments[parts[y, x], column] += term
    return moments


@kernel
def _saddles(parts: NDArray[np.int32], height: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """(E, 2) pairs of parts that touch, and (E,) the height of the highest pass between each pair."""
    rows, columns = parts.shape
    latest = np.full(parts.max() + 1, -1, np.intp)  # each part's pairs with lower parts are chained from here
    earlier = np.empty(2 * parts.size, np.intp)
    pairs, gaps = np.empty((2 * parts.size, 2), np.intp), np.empty(2 * parts.size, np.float32)
    count = 0
    for y in range(rows - 1):
        for x in range(columns - 1):
            for v, u in ((y, x + 1), (y + 1, x)):
                if parts[y, x] == parts[v, u]:
                    continue
                low, high = min(parts[y, x], parts[v, u]), max(parts[y, x], parts[v, u])
                pair = latest[high]
                while pair >= 0 and pairs[pair, 0] != low:
                    pair = earlier[pair]
                if pair < 0:
                    pair, count = count, count + 1
                    pairs[pair, 0], pairs[pair, 1], gaps[pair] = low, high, 0
                    earlier[pair], latest[high] = latest[high], pair
                gaps[pair] = max(gaps[pair], min(height[y, x], height[v, u]))
    return pairs[:count].copy(), gaps[:count].copy()


@kernel
def _unions(
    moments: NDArray[np.float64], pairs: NDArray[np.intp], gaps: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Join parts in the order of `pairs`, and measure every part and union that does not hold part 0.

    Gives their moments, and their shape fragmentation factors: the sum of the squared gaps around, over the area.
    """
    moments = moments.copy()
    parents = np.arange(len(moments))
    ends = pairs.ravel()
    # Each set chains the ends of pairs that lie in it. End e belongs to pair e // 2, whose other end is e ^ 1.
    first, following = np.full(len(moments), -1), np.empty(len(ends), np.intp)
    leak, lengths = np.zeros(len(moments)), np.zeros(len(moments), np.intp)
    for end in range(len(ends)):
        part = ends[end]
        following[end], first[part] = first[part], end
        leak[part] += gaps[end // 2] ** 2
        lengths[part] += 1
    found, fragmentation = np.empty((2 * len(moments), MOMENTS)), np.empty(2 * len(moments))
    count = 0
    for pair in range(len(pairs)):
        small, large = root(parents, pairs[pair, 0]), root(parents, pairs[pair, 1])
        if small == large:
            continue
        for part in (small, large):
            if part != root(parents, 0):
                found[count], fragmentation[count] = moments[part], leak[part] / moments[part, 0]
                count += 1
        if lengths[small] > lengths[large]:
            small, large = large, small
        end = first[small]
        while end >= 0:
            after, beyond = following[end], root(parents, ends[end ^ 1])
            if beyond == large:
                leak[large] -= gaps[end // 2] ** 2
            elif beyond != small:
                leak[large] += gaps[end // 2] ** 2
                following[end], first[large] = first[large], end
            end = after
        parents[small] = large
        lengths[large] += lengths[small]
        moments[large] += moments[small]
    return found[:count], fragmentation[:count]
