"""A placed album as CSV, GeoJSON, GeoPackage or KML. Each says of every position whether it is an estimate."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from geo.albums.placing import Trip
from geo.albums.shots import WORDS, Placed
from geo.albums.timeline import route_of
from geo.common.output import csv_lines, geojson_lines

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "geojson": "application/geo+json",
    "gpkg": "application/geopackage+sqlite3",
    "kml": "application/vnd.google-earth.kml+xml",
}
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
    return iter([_kml(trip)])


def as_geopackage(trip: Trip) -> bytes:
    import geopandas
    import pandas
    import shapely

    table = pandas.DataFrame(map(row_of, trip.photos), columns=COLUMNS).astype(
        dict.fromkeys(COLUMNS, "string")
        | dict.fromkeys(_NUMBERS, "float")
        | dict.fromkeys(("estimated", "accepted"), "boolean")
    )
    points = [photo.placement and shapely.Point(photo.placement.position[::-1]) for photo in trip.photos]
    written = BytesIO()
    frame = geopandas.GeoDataFrame(table, geometry=points, crs="EPSG:4326")
    frame.to_file(written, driver="GPKG", layer="photos", geometry_type="Point")
    return written.getvalue()


def _kml(trip: Trip) -> str:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    for photo in trip.photos:
        mark, place = SubElement(document, "Placemark"), photo.placement
        SubElement(mark, "name").text = photo.shot.name + (" (estimate)" if place and place.estimated else "")
        # Viewers read a description as HTML, so it holds none of the user's text.
        SubElement(mark, "description").text = (
            f"{WORDS[place.method]}, within {place.radius_m:,.0f} m" if place else "Not placed"
        )
        data = SubElement(mark, "ExtendedData")
        for name, value in row_of(photo).items():
            if value is not None:
                SubElement(SubElement(data, "Data", name=name), "value").text = str(value)
        if place:
            SubElement(SubElement(mark, "Point"), "coordinates").text = "{1:.7f},{0:.7f}".format(*place.position)
    if route := route_of(trip):
        mark = SubElement(document, "Placemark")
        SubElement(mark, "name").text = "Route"
        SubElement(SubElement(mark, "LineString"), "coordinates").text = " ".join(
            "{1:.7f},{0:.7f}".format(*at) for at in route
        )
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
