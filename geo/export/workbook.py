"""Each catalogue as it was read, cell for cell, with the results appended. Other photos get a sheet of their own."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from geo.export.records import COLUMNS, Record, Selection
from geo.export.tables import cells_of, flat
from search.formats.columns import APPENDED, RESULT_COLUMNS
from search.formats.excel import ExcelWriter, Value
from search.formats.files import printable_name
from search.formats.sheets import Typed
from search.models import Catalogue

_OURS = ("latitude", "longitude", "position_source", "title", "tags", "date", *RESULT_COLUMNS)
_PIECE_BYTES = 1 << 20


def as_workbook(photos: Selection) -> Iterator[bytes]:
    records = {record.values["photo_id"]: record for record in photos.records()}
    unlisted = dict(records)
    catalogues = Catalogue.objects.select_related("source").order_by("pk")
    catalogues = catalogues.filter(source=photos.source) if photos.source else catalogues
    with TemporaryFile() as file:
        book, any_written = ExcelWriter(file), False
        for catalogue in catalogues:
            files = photos.files.filter(source=catalogue.source_id).values_list("path", "photo")
            listed = {path: records[pk] for path, pk in files if pk in records}
            if listed or photos.is_whole:
                _add_catalogue(book, catalogue, listed, unlisted, whole=photos.is_whole)
                any_written = True
        if unlisted or not any_written:
            headings = photos.extra_headings()
            used = {name for record in unlisted.values() for name in record.extra}
            headings = {name: heading for name, heading in headings.items() if name in used}
            rows = [[*COLUMNS, *headings.values()], *(cells_of(record, headings) for record in unlisted.values())]
            book.add_sheet("Photos", enumerate(rows, start=1), header_line=1)
        book.close()
        file.seek(0)
        yield from iter(partial(file.read, _PIECE_BYTES), b"")


def _add_catalogue(
    book: ExcelWriter, catalogue: Catalogue, listed: Mapping[Path, Record], unlisted: dict[int, Record], *, whole: bool
) -> None:
    """Takes the photos that its rows name out of `unlisted`."""

    def rows(number: int, sheet: dict[str, Any]) -> Iterator[tuple[int, list[Value]]]:
        header_line, places, left_out = sheet["header_line"], dict[str, int](), 0
        stored = catalogue.rows.filter(sheet=number).order_by("line").values_list("line", "path", "cells")
        for line, path, json_cells in stored.iterator():
            cells: list[Value] = [cell if isinstance(cell, str) else Typed(*cell) for cell in json_cells]
            if line == header_line:
                places = _places(cells, sheet["width"])
                yield line, _with(cells, places, {name: APPENDED + name for name in _OURS})
            elif record := listed.get(path):
                unlisted.pop(record.values["photo_id"], None)
                yield line - left_out, _with(cells, places, flat(record))
            elif whole or not places:
                yield line, _with(cells, places, {})
            else:
                left_out += 1

    for number, sheet in enumerate(catalogue.sheets):
        if whole or sheet["header_line"]:
            name = sheet["name"] or Path(printable_name(catalogue.source.path or Path())).stem
            book.add_sheet(name, rows(number, sheet), header_line=sheet["header_line"], hidden=sheet["hidden"])


def _places(header: list[Value], width: int) -> dict[str, int]:
    """Where each of our columns goes. A workbook that was exported before has them already, and they are renewed."""
    places = {name: header.index(APPENDED + name) for name in _OURS if APPENDED + name in header}
    return places | {name: place for place, name in enumerate((each for each in _OURS if each not in places), width)}


def _with(cells: list[Value], places: Mapping[str, int], values: Mapping[str, Value]) -> list[Value]:
    row = cells + [None] * (max(places.values(), default=0) + 1 - len(cells))
    for name, place in places.items():
        row[place] = values.get(name)
    return row
