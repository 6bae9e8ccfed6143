"""The medial feature detector (Avrithis and Rapantzikos 2011): regions that boundaries enclose well.

There is no edge detection and no scale space. Every pixel is a boundary at a cost that falls with its gradient. The
medial axis of the resulting distance map has a peak inside each region, and a saddle in each gap of its boundary.
Parts are joined across the widest gaps first, and a union is a feature if its remaining gaps are small for its area.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.affine import MOMENTS, Ellipses, fit_ellipses
from search.lab.detectors.boundaries import gradient, root, strong
from search.vision.kernels import kernel

MIN_CHORD_PX = 2.0  # sources closer than this are neighbours on one boundary, and have no axis between them


@dataclass(frozen=True, kw_only=True)
class MedialParams:
    blurs_px: tuple[float, ...] = (1.0, 3.0)  # the first places sharp boundaries, and the second finds soft ones
    strong_cost_px: float = 1.0  # a strong boundary counts as a gap this wide; one half as strong, as twice this
    max_fragmentation: float = 0.3  # once weighed by size and shape


def find_medial(grey: NDArray[np.uint8], params: MedialParams) -> Ellipses:
    """The regions that boundaries enclose, the best enclosed first."""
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


@kernel
def weighted_distance(cost: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """For each pixel p of (H, W) costs, the least |p - s| + cost[s], and as (H, W, 2) the x and y of that source s.

    The pixels that share a source form a star around it, so sources are handed from neighbour to neighbour, in one
    sweep down the picture and one up.
    """
    rows, columns = cost.shape
    height = cost.copy()
    sources = np.empty((rows, columns, 2), np.int32)
    for y in range(rows):
        for x in range(columns):
            sources[y, x, 0], sources[y, x, 1] = x, y

    def offer(y: int, x: int, from_y: int, from_x: int) -> None:
        source_x, source_y = sources[from_y, from_x, 0], sources[from_y, from_x, 1]
        offered = np.sqrt(np.float32((x - source_x) ** 2 + (y - source_y) ** 2)) + cost[source_y, source_x]
        if offered < height[y, x]:
            height[y, x], sources[y, x, 0], sources[y, x, 1] = offered, source_x, source_y

    for down in (1, -1):
        first = 0 if down > 0 else rows - 1
        for y in range(first, first + down * rows, down):
            if y != first:
                for x in range(columns):
                    offer(y, x, y - down, x)
                    offer(y, x, y - down, max(x - 1, 0))
                    offer(y, x, y - down, min(x + 1, columns - 1))
            for x in range(1, columns):
                offer(y, x, y, x - 1)
            for x in range(columns - 2, -1, -1):
                offer(y, x, y, x + 1)
    return height, sources


@kernel
def medial_axis(height: NDArray[np.float32], sources: NDArray[np.int32]) -> NDArray[np.bool_]:
    """(H, W): where fronts from distant sources meet. Of two pixels either side of the meeting, the higher."""
    rows, columns = height.shape
    axis = np.zeros((rows, columns), np.bool_)
    for y in range(rows):
        for x in range(columns):
            for v, u in ((y, min(x + 1, columns - 1)), (min(y + 1, rows - 1), x)):
                chord = (sources[y, x, 0] - sources[v, u, 0]) ** 2 + (sources[y, x, 1] - sources[v, u, 1]) ** 2
                if chord > MIN_CHORD_PX**2:
                    axis[(y, x) if height[y, x] >= height[v, u] else (v, u)] = True
    return axis


@kernel
def decompose(height: NDArray[np.float32], axis: NDArray[np.bool_]) -> NDArray[np.int32]:
    """(H, W): each pixel's part, numbered from 1. The outermost pixels, and those that climb to them, are part 0.

    A pixel climbs to the axis, then along the axis to a peak. So there is a part to each peak, and the axis is cut at
    its saddles.
    """
    rows, columns = height.shape
    uphill = np.zeros(rows * columns, np.int32)
    parts = np.zeros(rows * columns, np.int32)
    count = 0
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            here = best = y * columns + x
            steepest = np.float32(0)
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    rise = (height[y + dy, x + dx] - height[y, x]) * np.float32(0.7071 if dx and dy else 1)
                    there = here + dy * columns + dx
                    # Level ground is climbed towards its first pixel, so that it is not a peak many times over.
                    better = rise > steepest or (rise == steepest and there < best)
                    if better and (axis[y + dy, x + dx] or not axis[y, x]):
                        steepest, best = rise, there
            if best == here:
                count += 1
            uphill[here], parts[here] = best, count if best == here else -1
    for start in range(rows * columns):
        top = start
        while parts[top] < 0:
            top = uphill[top]
        while parts[start] < 0:
            parts[start], start = parts[top], uphill[start]
    return parts.reshape(rows, columns)
