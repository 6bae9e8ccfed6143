"""The weighted distance map of a picture, its medial axis, and the parts into which the axis falls."""

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel

MIN_CHORD_PX = 2.0  # sources closer than this are neighbours on one boundary, and have no axis between them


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
