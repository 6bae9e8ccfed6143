"""What the gazetteer has around a position. It reads the database alone, in at most three statements.

The spatial index is a grid of numbered cells, so that a B-tree in any database finds what lies near a point.
"""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import ArrayLike, NDArray

from geo.common.bounds import Bounds
from geo.models import Place
from geo.places.gazetteer.entries import Entry
from search.common.geometry import Area, Position, distance_m

CELLS_PER_DEGREE = 50  # about 2 km from north to south
COLUMNS = 360 * CELLS_PER_DEGREE
NEAREST = 250
CITY_REACH_M = 1500  # enough to find the nearest in a city centre, without sorting the whole city
REACH_M = 10_000
FARTHER = 50
MAX_TITLES = 100
OPENING = 8  # letters that are compared, so that "Christ Church" finds "Christ Church, Oxford"
_FIELDS = ", ".join(f'"{name}"' for name in Entry._fields if name != "distance_m")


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


def entries_around(position: Position, *, titles: Collection[str] = ()) -> list[Entry]:
    """The nearest entries within reach, and farther ones that begin like one of `titles`, nearest first."""
    entries = _nearest(Area(position, CITY_REACH_M))
    if len(entries) < NEAREST:
        entries = _nearest(Area(position, REACH_M))
    if len(entries) == NEAREST and titles:
        entries = list(dict.fromkeys(entries + _nearest(Area(position, REACH_M), sorted(titles)[:MAX_TITLES])))
    return sorted(entries, key=lambda entry: (entry.distance_m, entry.title))


def _nearest(area: Area, titles: Sequence[str] = ()) -> list[Entry]:
    ranges = cell_ranges(Bounds.around(area))
    where = " OR ".join(["cell BETWEEN %s AND %s"] * len(ranges))
    values: list[Any] = [cell for stretch in ranges for cell in stretch]
    if titles:
        where = f"({where}) AND LOWER(SUBSTR(title, 1, {OPENING})) IN ({', '.join(['LOWER(%s)'] * len(titles))})"
        values += [title[:OPENING] for title in titles]
    latitude, longitude = area.centre
    north, east = "(latitude - %s)", "(180 - ABS(180 - ABS(longitude - %s)))"
    order = f"{north} * {north} + {east} * {east} * %s"
    values += [latitude, latitude, longitude, longitude, math.cos(math.radians(latitude)) ** 2]
    if titles:  # a town before the many things whose names begin with its own
        order = f"LENGTH(title), {order}"
    with connection.cursor() as cursor:
        table, limit = Place._meta.db_table, FARTHER if titles else NEAREST
        cursor.execute(f"SELECT {_FIELDS} FROM {table} WHERE {where} ORDER BY {order} LIMIT {limit}", values)
        rows = cursor.fetchall()
    if not rows:
        return []
    distances = distance_m([row[1:3] for row in rows], area.centre).tolist()
    return [Entry._make((*row, away)) for row, away in zip(rows, distances, strict=True) if away <= area.radius_m]
