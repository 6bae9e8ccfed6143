"""Rows with positions as a GeoPackage or as KML."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from search.common.geometry import Position

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "geojson": "application/geo+json",
    "gpkg": "application/geopackage+sqlite3",
    "kml": "application/vnd.google-earth.kml+xml",
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def geopackage(
    rows: Sequence[Mapping[str, Any]], positions: Sequence[Position | None], types: Mapping[str, str]
) -> bytes:
    """One layer, `photos`. `types` gives every column its type in pandas, since a column may be empty."""
    import geopandas
    import pandas
    import shapely

    table = pandas.DataFrame(rows, columns=list(types)).astype(types)
    points = [position and shapely.Point(position[::-1]) for position in positions]
    written = BytesIO()
    frame = geopandas.GeoDataFrame(table, geometry=points, crs="EPSG:4326")
    frame.to_file(written, driver="GPKG", layer="photos", geometry_type="Point")
    return written.getvalue()


def placemark(
    name: str,
    description: str,
    values: Mapping[str, Any],
    position: Position | None,
    span: tuple[str | None, str | None] = (None, None),
) -> Element:
    """Viewers read a description as HTML, so it must hold none of the user's text."""
    mark = Element("Placemark")
    SubElement(mark, "name").text = name
    SubElement(mark, "description").text = description
    if any(span):
        when = SubElement(mark, "TimeSpan")
        for end, day in zip(("begin", "end"), span, strict=True):
            if day:
                SubElement(when, end).text = day
    data = SubElement(mark, "ExtendedData")
    for column, value in values.items():
        if value not in (None, ""):
            SubElement(SubElement(data, "Data", name=column), "value").text = str(value)
    if position:
        SubElement(SubElement(mark, "Point"), "coordinates").text = _coordinates(position)
    return mark


def line_placemark(name: str, positions: Iterable[Position]) -> Element:
    mark = Element("Placemark")
    SubElement(mark, "name").text = name
    SubElement(SubElement(mark, "LineString"), "coordinates").text = " ".join(map(_coordinates, positions))
    return mark


def kml_lines(marks: Iterable[Element]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n'
    for mark in marks:
        indent(mark)
        yield _NOT_XML.sub(" ", tostring(mark, encoding="unicode")) + "\n"
    yield "</Document></kml>\n"


def _coordinates(position: Position) -> str:
    return "{1:.7f},{0:.7f}".format(*position)
