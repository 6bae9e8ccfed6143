"""The spatial index: a grid of numbered cells, so that a B-tree in any database finds what lies near a point."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geo.bounds import Bounds

CELLS_PER_DEGREE = 50  # about 2 km from north to south
COLUMNS = 360 * CELLS_PER_DEGREE


def cells_of(latitudes: ArrayLike, longitudes: ArrayLike) -> NDArray[np.int64]:
    rows = np.floor((np.asarray(latitudes) + 90) * CELLS_PER_DEGREE).astype(np.int64)
    columns = np.floor((np.asarray(longitudes) + 180) * CELLS_PER_DEGREE).astype(np.int64)
    cells: NDArray[np.int64] = rows * COLUMNS + columns % COLUMNS
    return cells


def cell_ranges(box: Bounds) -> list[tuple[int, int]]:
    """The first and last cell of each stretch that the box touches."""
    west, east, first, last = cells_of([-90, -90, box.south, box.north], [box.west, box.east, -180, -180]).tolist()
    if box.east - box.west > 359:
        stretches = [(0, COLUMNS - 1)]
    else:
        stretches = [(west, east)] if west <= east else [(west, COLUMNS - 1), (0, east)]
    return [(row + west, row + east) for row in range(first, last + 1, COLUMNS) for west, east in stretches]
