"""A placed album as CSV, GeoJSON, GeoPackage or KML. Each says of every position whether it is an estimate."""

from collections.abc import Iterator
from typing import Any

from geo.albums.placing import Trip
from geo.albums.shots import WORDS, Placed
from geo.albums.timeline import route_of
from geo.common.geofiles import geopackage, kml_lines, line_placemark, placemark
from geo.common.output import csv_lines, geojson_lines

COLUMNS = (
    *("file", "latitude", "longitude", "radius_m", "position_source", "estimated", "method", "accepted", "doubt"),
    *("landmark", "wikipedia", "taken", "own_latitude", "own_longitude", "error"),
)
_NUMBERS = ("latitude", "longitude", "radius_m", "own_latitude", "own_longitude")


def row_of(photo: Placed) -> dict[str, Any]:
    place, shot = photo.placement, photo.shot
    where = (
        (*place.position, place.radius_m, place.source, place.estimated, place.method.value) if place else [None] * 6
    )
    values = (
        *(shot.name, *where, photo.accepted, (place and place.doubt) or None),
        *(shot.landmark or None, shot.wikipedia or None, shot.taken_text),
        *(shot.own.position if shot.own else (None, None)),
        shot.error or None,
    )
    return dict(zip(COLUMNS, values, strict=True))


def as_text(trip: Trip, kind: str) -> Iterator[str]:
    """`kind` is csv, geojson or kml."""
    if kind == "csv":
        return csv_lines(COLUMNS, (list(row_of(photo).values()) for photo in trip.photos))
    if kind == "geojson":
        return geojson_lines(
            (photo.placement.position if photo.placement else None, row_of(photo)) for photo in trip.photos
        )
    return kml_lines(_placemarks(trip))


def as_geopackage(trip: Trip) -> bytes:
    types = dict.fromkeys(COLUMNS, "string") | dict.fromkeys(_NUMBERS, "float")
    types |= dict.fromkeys(("estimated", "accepted"), "boolean")
    positions = [photo.placement.position if photo.placement else None for photo in trip.photos]
    return geopackage(list(map(row_of, trip.photos)), positions, types)


def _placemarks(trip: Trip) -> Iterator[str]:
    for photo in trip.photos:
        place = photo.placement
        yield placemark(
            photo.shot.name + (" (estimate)" if place and place.estimated else ""),
            f"{WORDS[place.method]}, within {place.radius_m:,.0f} m" if place else "Not placed",
            row_of(photo),
            place.position if place else None,
        )
    if route := route_of(trip):
        yield line_placemark("Route", route)
