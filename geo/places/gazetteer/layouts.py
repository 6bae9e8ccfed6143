"""Which kind of table a file is, and where its columns are."""

import re
from dataclasses import dataclass
from enum import Enum

from search.common.errors import UnreadableInput
from search.formats.tables import Record, TableReader, check_columns, known_columns

_HEADINGS = {
    "latitude": ("latitude", "lat", "gtlat"),
    "longitude": ("longitude", "lon", "lng", "long", "gtlon"),
    "title": ("title", "pagetitle", "article"),
    "name": ("name", "label"),
    "type": ("type", "gttype"),
    "language": ("language", "lang"),
    "tag_name": ("tagname", "gtname"),
    "page_tags": ("pagetags",),
    "geonames_id": ("geonameid", "geonamesid"),
    "aliases": ("alternatenames",),
    "class": ("featureclass",),
    "code": ("featurecode",),
    "file": ("file", "filename"),
}
_DUMP_COLUMNS = {"geonames_id": 0, "name": 1, "aliases": 3, "latitude": 4, "longitude": 5, "class": 6, "code": 7}
_ALTERNATE_COLUMNS = {"geonames_id": 1, "language": 2, "name": 3}


class Table(Enum):
    GEONAMES = "GeoNames places"
    ALTERNATE_NAMES = "alternate names for places that are loaded"
    WIKIPEDIA = "Wikipedia geotags"
    PLACES = "named places"


@dataclass(frozen=True)
class Layout:
    table: Table
    separator: str
    lines_above: int
    columns: dict[str, int]


def find_layout(reader: TableReader) -> Layout:
    if (header := reader.header(_HEADINGS)) and (layout := _headed(header)):
        return layout
    for separator, line, cells in reader.first_records():
        if found := _recognise([cell.strip('"') for cell in cells], tabbed=separator == "\t"):
            return Layout(found[0], separator, line - 1, found[1])
    raise UnreadableInput(
        "It holds no usable places: it is neither a GeoNames dump (19 columns, no header) nor a table with "
        "columns headed “title”, “latitude” and “longitude”."
    )


def _headed(record: Record) -> Layout | None:
    separator, line, header = record
    columns = known_columns(header, _HEADINGS)
    if len(columns) == 1:
        return None
    if "file" in columns:
        raise UnreadableInput("It lists photos, not places. Add it with `visearch add`.")
    check_columns(header, columns)
    if columns.keys() >= {"geonames_id", "name"}:
        return Layout(Table.GEONAMES, separator, line, columns)
    if columns.keys().isdisjoint(("title", "name")):
        raise UnreadableInput("No column is headed “title” (a Wikipedia article's) or “name”.")
    return Layout(Table.WIKIPEDIA if "title" in columns else Table.PLACES, separator, line, columns)


def _recognise(cells: list[str], *, tabbed: bool) -> tuple[Table, dict[str, int]] | None:
    if (
        len(cells) >= 15
        and cells[0].removesuffix(".0").isdigit()
        and re.fullmatch("[AHLPRSTUV]?", cells[6])
        and any(cells[4:6])
    ):
        return Table.GEONAMES, _DUMP_COLUMNS
    if not tabbed:
        return None
    if 4 <= len(cells) <= 10 and cells[0].isdigit() and cells[1].isdigit() and re.fullmatch(r"([a-z].*)?", cells[2]):
        return Table.ALTERNATE_NAMES, _ALTERNATE_COLUMNS
    if len(cells) == 12 and re.fullmatch("[A-Z]{2}", cells[0]):
        raise UnreadableInput(
            "It holds postal codes. The places are in the archive of the same name at "
            "https://download.geonames.org/export/dump/."
        )
    if len(cells) == 3 and re.fullmatch(r"[AHLPRSTUV]\.[A-Z0-9]+", cells[0]):
        raise UnreadableInput("It explains GeoNames' feature codes and holds no places, so it is not needed.")
    return None
