"""The collection as a map shows it: a few clusters for a view, however many photos lie in it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Avg, Count, F, IntegerField, Max, Min, Q, QuerySet
from django.db.models.functions import Cast

from geo.bounds import DEGREE_M, Bounds
from search.geometry import distance_m, mean_position
from search.models import Photo

CELL_PX = 80  # a little more than a marker
MOST_CELLS_ACROSS = 24  # bounds the reply, whatever zoom is claimed
MAP_EDGE_DEG = 85.0  # web maps stop short of the poles


@dataclass(frozen=True, kw_only=True)
class Cluster:
    latitude: float
    longitude: float
    count: int
    photo: Photo


class _Cell(NamedTuple):
    latitude: float
    longitude: float
    size: int
    photo_id: int


def in_view(photos: QuerySet[Photo], view: Bounds) -> QuerySet[Photo]:
    longitudes = Q(longitude__range=(view.west, view.east))
    if view.east >= 180:
        longitudes |= Q(longitude__lte=view.east - 360)
    return photos.filter(longitudes, latitude__range=(view.south, view.north))


def extent(photos: QuerySet[Photo]) -> Bounds | None:
    """The view that holds every position, going across longitude 180 if that is the shorter way."""
    edges = photos.aggregate(
        west=Min("longitude"),
        south=Min("latitude"),
        east=Max("longitude"),
        north=Max("latitude"),
        first_eastern=Min("longitude", filter=Q(longitude__gte=0), default=0.0),
        last_western=Max("longitude", filter=Q(longitude__lt=0), default=0.0),
    )
    if edges["west"] is None:
        return None
    plain = Bounds(*(edges[side] for side in Bounds._fields))
    across = plain._replace(west=edges["first_eastern"], east=edges["last_western"] + 360)
    return across if plain.west < 0 <= plain.east and across.east - across.west < plain.east - plain.west else plain


def cluster_view(photos: QuerySet[Photo], view: Bounds, zoom: float) -> list[Cluster]:
    """Clusters about a marker apart at a web map's zoom, largest first. Each photo in the view is in exactly one."""
    width, height = _cell_size(view, zoom)
    rows = (
        in_view(photos, view)
        # Casting is a floor or a rounding, depending on the database; either makes a grid that stays put on panning.
        .annotate(
            cell=Cast((F("latitude") + 90) / height, IntegerField()),
            column=Cast((F("longitude") + 180) / width, IntegerField()),
        )
        .values("cell", "column")
        .annotate(y=Avg("latitude"), x=Avg("longitude"), size=Count("*"), photo_id=Min("pk"))
        .order_by()
        .values_list("y", "x", "size", "photo_id")
    )
    cells = _merge_neighbours([_Cell(*row) for row in rows], width)
    shown = photos.in_bulk([cell.photo_id for cell in cells])
    return [
        Cluster(latitude=cell.latitude, longitude=cell.longitude, count=cell.size, photo=shown[cell.photo_id])
        for cell in cells
        if cell.photo_id in shown  # unless it was removed between the two queries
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
