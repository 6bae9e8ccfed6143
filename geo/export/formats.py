"""The formats of an export, and what writes each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from geo.common import geofiles
from geo.export.records import Selection
from geo.export.sidecars import as_sidecars
from geo.export.tables import as_csv, as_geojson, as_geopackage, as_kml
from geo.export.workbook import as_workbook
from geo.find.filters import PhotoFilter

MEDIA_TYPES = geofiles.MEDIA_TYPES | {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "xmp": "application/zip",
}
TEXT_WRITERS = {"csv": as_csv, "geojson": as_geojson, "kml": as_kml}
_BINARY_WRITERS: dict[str, Callable[[Selection], Iterable[bytes]]] = {
    "gpkg": lambda photos: [as_geopackage(photos)],
    "xlsx": as_workbook,
    "xmp": as_sidecars,
}
_LINES_PER_PIECE = 500


def file_name(kind: str) -> str:
    return "collection-xmp.zip" if kind == "xmp" else f"collection.{kind}"


def export_text(kind: str, wanted: PhotoFilter) -> Iterator[str]:
    lines = TEXT_WRITERS[kind](Selection(wanted))
    while piece := "".join(islice(lines, _LINES_PER_PIECE)):
        yield piece


def export(kind: str, wanted: PhotoFilter) -> Iterable[bytes]:
    """`kind` is a key of MEDIA_TYPES."""
    if kind in TEXT_WRITERS:
        return map(str.encode, export_text(kind, wanted))
    return _BINARY_WRITERS[kind](Selection(wanted))
