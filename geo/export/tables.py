"""One row for each photo: as CSV, which `visearch add` reads back to the same values, or for a map."""

from collections.abc import Iterator
from typing import Any

from geo.common.geofiles import geopackage, kml_lines, placemark
from geo.common.output import csv_lines, geojson_lines
from geo.export.records import COLUMNS, NUMBERS, WHOLE_NUMBERS, Record, Selection
from search.formats.cells import join_tags
from search.formats.manifest import CONFIRMED_ESTIMATE


def as_csv(photos: Selection) -> Iterator[str]:
    headings = photos.extra_headings()
    return csv_lines([*COLUMNS, *headings.values()], (cells_of(record, headings) for record in photos.records()))


def as_geojson(photos: Selection) -> Iterator[str]:
    headings = photos.extra_headings()
    return geojson_lines((record.position, record.values | _own(record, headings)) for record in photos.records())


def as_geopackage(photos: Selection) -> bytes:
    headings = photos.extra_headings(str.casefold, reserved=("fid", "geom", "geometry"))
    types = dict.fromkeys([*COLUMNS, *headings.values()], "string")
    types |= dict.fromkeys(NUMBERS, "float") | dict.fromkeys(WHOLE_NUMBERS, "Int64")
    records = list(photos.records())
    rows = [flat(record) | _own(record, headings) for record in records]
    return geopackage(rows, [record.position for record in records], types)


def as_kml(photos: Selection) -> Iterator[str]:
    headings = photos.extra_headings()
    return kml_lines(
        placemark(
            _label(record.values),
            _accuracy(record),
            flat(record) | _own(record, headings),
            record.position,
            (record.values["date_first"], record.values["date_last"]),
        )
        for record in photos.records()
    )


def flat(record: Record) -> dict[str, Any]:
    return record.values | {"tags": join_tags(record.values["tags"])}


def cells_of(record: Record, headings: dict[str, str]) -> list[Any]:
    return [*flat(record).values(), *map(record.extra.get, headings)]


def _own(record: Record, headings: dict[str, str]) -> dict[str, str]:
    """An import may add a column while the export is running."""
    return {headings[name]: value for name, value in record.extra.items() if name in headings}


def _label(values: dict[str, Any]) -> str:
    name: str = values["title"] or values["file"].rpartition("/")[2]
    return f"{name} (estimate)" if values["position_source"] == CONFIRMED_ESTIMATE else name


def _accuracy(record: Record) -> str:
    if record.position is None:
        return "Not placed"
    return f"Within {radius_m:,} m" if (radius_m := record.values["radius_m"]) else ""
