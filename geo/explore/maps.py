"""The collection as a map shows it: a few clusters for a view, however many photos lie in it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geo.common.bounds import DEGREE_M, Bounds
from geo.find.filters import PhotoFilter, State
from search.collection.caching import remembered
from search.common.geometry import distance_m, mean_position
from search.engine.roster import Follower, current_roster
from search.models import Photo

CELL_PX = 80  # a little more than a marker
MOST_CELLS_ACROSS = 24  # bounds the reply, whatever zoom is claimed
MAP_EDGE_DEG = 85.0  # web maps stop short of the poles
MOST_FILTERS = 32  # whose photos each process keeps up to date


@dataclass(frozen=True, kw_only=True)
class Cluster:
    latitude: float
    longitude: float
    count: int
    photo: Photo


@dataclass(frozen=True, eq=False)
class Places:
    """Photos as columns, oldest first. A photo with no position has NaN."""

    ids: NDArray[np.int64]
    latitudes: NDArray[np.float64]
    longitudes: NDArray[np.float64]

    def within(self, view: Bounds | None) -> "Places":
        """The photos inside the view, or all of them if there is no view."""
        if view is None:
            return self
        inside = (view.west <= self.longitudes) & (self.longitudes <= view.east) | (self.longitudes <= view.east - 360)
        return self.only(inside & (view.south <= self.latitudes) & (self.latitudes <= view.north))

    def only(self, kept: NDArray[np.bool_]) -> "Places":
        return self if kept.all() else Places(self.ids[kept], self.latitudes[kept], self.longitudes[kept])

    @cached_property
    def unplaced_ids(self) -> NDArray[np.int64]:
        return self.ids[np.isnan(self.latitudes)]

    @cached_property
    def extent(self) -> Bounds | None:
        """The view that holds every position, going across longitude 180 if that is the shorter way."""
        if len(self.unplaced_ids) == len(self.ids):
            return None
        south, north = float(np.nanmin(self.latitudes)), float(np.nanmax(self.latitudes))
        plain = Bounds(float(np.nanmin(self.longitudes)), south, float(np.nanmax(self.longitudes)), north)
        if not plain.west < 0 <= plain.east:
            return plain
        eastern, western = self.longitudes[self.longitudes >= 0], self.longitudes[self.longitudes < 0]
        across = plain._replace(west=float(eastern.min()), east=float(western.max()) + 360)
        return across if across.east - across.west < plain.east - plain.west else plain


class _Cell(NamedTuple):
    latitude: float
    longitude: float
    size: int
    photo_id: int


def places_of(*, public_only: bool) -> Places:
    def read() -> Places:
        roster = current_roster()
        places = Places(roster.ids, roster.latitudes, roster.longitudes)
        return places.only(roster.public) if public_only else places

    return remembered(("places", public_only), read)


def places_passing(wanted: PhotoFilter) -> Places:
    """Moving the map does not search again."""
    places, anywhere = places_of(public_only=wanted.public_only), replace(wanted, view=None, order=None)
    if not anywhere.passes_all:
        places = remembered(anywhere, lambda: _filtered(anywhere))
    return places.within(wanted.view)


def _filtered(wanted: PhotoFilter) -> Places:
    # A photo may join a source or the queue without being recorded as changed.
    afresh = wanted.among is not None or wanted.source or wanted.state == State.WAITING
    ids = np.array(wanted.ascending_ids(), np.int64) if afresh else _follower(wanted).current()[1][0]
    places = places_of(public_only=wanted.public_only)
    return places.only(np.isin(places.ids, ids))


@lru_cache(maxsize=MOST_FILTERS)
def _follower(wanted: PhotoFilter) -> Follower:
    return Follower(lambda ids: (np.array(replace(wanted, among=ids).ascending_ids(), np.int64),))


def cluster_view(places: Places, view: Bounds, zoom: float) -> list[Cluster]:
    """Clusters about a marker apart at a web map's zoom, largest first. Each photo in the view is in exactly one."""
    width, height = _cell_size(view, zoom)
    cells = _merge_neighbours(_cells(places.within(view), width, height), width)
    shown = Photo.objects.in_bulk([cell.photo_id for cell in cells])
    return [
        Cluster(latitude=cell.latitude, longitude=cell.longitude, count=cell.size, photo=shown[cell.photo_id])
        for cell in cells
        if cell.photo_id in shown  # unless it has just been removed
    ]


def _cells(places: Places, width: float, height: float) -> list[_Cell]:
    """The grid's cells that hold a photo. The grid does not move when the map is panned."""
    if not len(places.ids):
        return []
    rows = ((places.latitudes + 90) / height).astype(np.int64)
    columns = ((places.longitudes + 180) / width).astype(np.int64)
    rows -= rows.min()
    columns -= columns.min()
    if columns.max() > 2 * MOST_CELLS_ACROSS:  # the view crosses longitude 180
        columns = np.unique(columns, return_inverse=True)[1]
    cell_of = rows * (columns.max() + 1) + columns
    sizes = np.bincount(cell_of)
    oldest = np.full(len(sizes), places.ids[-1])
    np.minimum.at(oldest, cell_of, places.ids)
    north, east = np.bincount(cell_of, places.latitudes), np.bincount(cell_of, places.longitudes)
    return [
        _Cell(north[k] / sizes[k], east[k] / sizes[k], int(sizes[k]), int(oldest[k])) for k in np.flatnonzero(sizes)
    ]


def _stretch(latitude: float) -> float:
    """How much a web map enlarges the ground at a latitude."""
    return 1 / math.cos(math.radians(min(abs(latitude), MAP_EDGE_DEG)))


def _cell_size(view: Bounds, zoom: float) -> tuple[float, float]:
    """Degrees of longitude and latitude that look about square."""
    width = max(360 / 2**zoom * CELL_PX / 256, (view.east - view.west) / MOST_CELLS_ACROSS)
    height = width / _stretch(round(view.centre.latitude, -1))
    return width, max(height, (view.north - view.south) / MOST_CELLS_ACROSS)


def _merge_neighbours(cells: list[_Cell], width: float) -> list[_Cell]:
    """Join cells whose markers would overlap, as when a grid line or longitude 180 runs through one place."""
    if not cells:
        return []
    cells = sorted(cells, key=lambda cell: (-cell.size, cell.photo_id))
    positions, sizes = np.array([cell[:2] for cell in cells]), np.array([cell.size for cell in cells])
    free = np.ones(len(cells), dtype=bool)
    merged = []
    for index, cell in enumerate(cells):
        if free[index]:
            reach_m = 0.8 * width * DEGREE_M / _stretch(cell.latitude)
            members = free & (distance_m(positions, positions[index]) <= reach_m)
            free &= ~members
            centre = mean_position(positions[members], sizes[members])
            merged.append(_Cell(*centre, int(sizes[members].sum()), cell.photo_id))
    return sorted(merged, key=lambda cell: -cell.size)
