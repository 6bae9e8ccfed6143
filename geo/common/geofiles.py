"""Rows with positions as a GeoPackage or as KML."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape, quoteattr

from search.common.geometry import Position

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import DataFrame, Series

WGS_84 = "EPSG:4326"
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "geojson": "application/geo+json",
    "gpkg": "application/geopackage+sqlite3",
    "kml": "application/vnd.google-earth.kml+xml",
}
_quoted = lru_cache(maxsize=1024)(quoteattr)  # every row has the same columns
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def with_points(table: "DataFrame", latitudes: "Series[Any]", longitudes: "Series[Any]") -> "GeoDataFrame":
    """A row with no position has no point."""
    from geopandas import GeoDataFrame, points_from_xy

    points = points_from_xy(longitudes, latitudes)
    points[latitudes.isna().to_numpy()] = None
    return GeoDataFrame(table, geometry=points, crs=WGS_84)


def geopackage(
    rows: Sequence[Mapping[str, Any]], positions: Sequence[Position | None], types: Mapping[str, str]
) -> bytes:
    """One layer, `photos`. `types` gives every column its type in pandas, since a column may be empty."""
    import pandas

    table = pandas.DataFrame(rows, columns=list(types)).astype(types)
    spots = pandas.DataFrame([position or (None, None) for position in positions], columns=["north", "east"])
    frame, written = with_points(table, spots["north"], spots["east"]), BytesIO()
    frame.to_file(written, driver="GPKG", layer="photos", geometry_type="Point")
    return written.getvalue()


def placemark(
    name: str,
    description: str,
    values: Mapping[str, Any],
    position: Position | None,
    span: tuple[str | None, str | None] = (None, None),
) -> str:
    """Viewers read a description as HTML, so it must hold none of the user's text."""
    ends = "".join(_element(end, day) for end, day in zip(("begin", "end"), span, strict=True) if day)
    data = "".join(
        f"<Data name={_quoted(column)}>{_element('value', value)}</Data>"
        for column, value in values.items()
        if value is not None and value != ""
    )
    return (
        _element("name", name)
        + _element("description", description)
        + (f"<TimeSpan>{ends}</TimeSpan>" if ends else "")
        + f"<ExtendedData>{data}</ExtendedData>"
        + (f"<Point>{_element('coordinates', _coordinates(position))}</Point>" if position else "")
    )


def line_placemark(name: str, positions: Iterable[Position]) -> str:
    line = _element("coordinates", " ".join(map(_coordinates, positions)))
    return f"{_element('name', name)}<LineString>{line}</LineString>"


def kml_lines(marks: Iterable[str]) -> Iterator[str]:
    """`marks` are from the two functions above. They are text, since a tree of elements is several times slower."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n'
    for mark in marks:
        yield f"<Placemark>{_NOT_XML.sub(' ', mark)}</Placemark>\n"
    yield "</Document></kml>\n"


def _element(tag: str, value: object) -> str:
    return f"<{tag}>{escape(str(value))}</{tag}>"


def _coordinates(position: Position) -> str:
    return "{1:.7f},{0:.7f}".format(*position)
