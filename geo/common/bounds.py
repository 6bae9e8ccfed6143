"""Rectangles of latitude and longitude: a map's view, or an area cut to the sizes that a geosearch accepts."""

import math
from typing import NamedTuple, Self, TypeVar

from django.db.models import Q, QuerySet

from search.common.errors import UnreadableInput
from search.common.geometry import EARTH_RADIUS_M, Area, Position, wrap_longitude
from search.formats.coordinates import number_or_nan
from search.models import Photo

Photos = TypeVar("Photos", bound=QuerySet[Photo])

DEGREE_M = math.radians(EARTH_RADIUS_M)
# A search covers 100 m² to 400 km². The margins allow for another way of measuring.
SMALLEST_M2 = 120
LARGEST_M2 = 350e6


class Bounds(NamedTuple):
    """Degrees. Across longitude 180, `east` is above 180."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def normalised(cls, west: float, south: float, east: float, north: float) -> Self:
        """Bounds in the usual ranges, from those of a map that may have been dragged round the world."""
        width = min(east - west, 360) if east >= west else (east - west) % 360
        west = wrap_longitude(west)
        return cls(*(round(side, 6) for side in (west, max(south, -90), west + width, min(north, 90))))

    @classmethod
    def around(cls, area: Area) -> Self:
        (latitude, longitude), up = area.centre, area.radius_m / DEGREE_M
        level = math.cos(math.radians(latitude))
        across = 180 if abs(latitude) + up >= 90 else math.degrees(math.asin(math.sin(math.radians(up)) / level))
        return cls.normalised(longitude - across, latitude - up, longitude + across, latitude + up)

    @property
    def centre(self) -> Position:
        return Position((self.south + self.north) / 2, wrap_longitude((self.west + self.east) / 2))

    @property
    def size_m(self) -> tuple[float, float]:
        """Width and height."""
        level = math.cos(math.radians(self.centre.latitude))
        return (self.east - self.west) * DEGREE_M * level, (self.north - self.south) * DEGREE_M

    @property
    def area_m2(self) -> float:
        return math.prod(self.size_m)

    def quarters(self) -> list["Bounds"]:
        """Its four quarters, or an empty list if they would be too small to search."""
        across, up = (self.west + self.east) / 2, (self.south + self.north) / 2
        parts = [
            Bounds(west, south, east, north)
            for south, north in ((self.south, up), (up, self.north))
            for west, east in ((self.west, across), (across, self.east))
        ]
        return parts if self.area_m2 >= 4 * SMALLEST_M2 else []

    def searchable(self) -> list["Bounds"]:
        """Boxes that cover this one, each of a lawful size and on one side of longitude 180."""
        if self.east > 180:
            sides = [self._replace(east=180), self._replace(west=-180, east=self.east - 360)]
            return [box for side in sides for box in side.searchable()]
        if self.area_m2 > LARGEST_M2:
            return [box for quarter in self.quarters() for box in quarter.searchable()]
        return [self] if self.area_m2 >= SMALLEST_M2 else []


def parse_bounds(text: str) -> Bounds:
    sides = [number_or_nan(side) for side in text.split(",")]
    if len(sides) != len(Bounds._fields) or not all(map(math.isfinite, sides)) or not -90 <= sides[1] < sides[3] <= 90:
        raise UnreadableInput("Give the area as west,south,east,north in degrees, with south below north.")
    return Bounds.normalised(*sides)


def in_view(photos: Photos, view: Bounds) -> Photos:
    longitudes = Q(longitude__range=(view.west, view.east))
    if view.east >= 180:
        longitudes |= Q(longitude__lte=view.east - 360)
    return photos.filter(longitudes, latitude__range=(view.south, view.north))
