"""A CSV or a workbook that lists photos, with what is known about each."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.catalogues import Table, read_tables
from search.formats.cells import cell_to_path, split_tags
from search.formats.columns import Chosen, Columns, stated
from search.formats.coordinates import PLAIN_SIGNS, heading_or_none, number_or_nan, parse_position, split_pair
from search.formats.files import file_status, printable_name
from search.formats.metadata import Metadata, Origin
from search.formats.tables import Row, plain_heading
from search.formats.text import tidy
from search.formats.times import DateColumn

T = TypeVar("T")

CONFIRMED_ESTIMATE = "estimate (confirmed)"
_ORIGINS: dict[str, Origin] = {
    "camera": "camera",
    "track": "track",
    "curator": "curator",
    CONFIRMED_ESTIMATE: "estimate",
}
_NO_HEADING = -1  # from phones, and from Mapillary and other tools
# The plain headings of columns that hold the other half of a value.
_NORTH_OR_SOUTH = ("gpslatituderef", "latituderef", "latref", "ns", "latns", "latdir", "lathemisphere", "northsouth")
_EAST_OR_WEST = ("gpslongituderef", "longituderef", "lonref", "ew", "lonew", "londir", "lonhemisphere", "eastwest")
_TIME_OF_DAY = ("time", "timetaken")
_CLOCK = re.compile(r"\d\d?:\d\d")
_COMPASS_POINTS = ["N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW"]


@dataclass(frozen=True, slots=True)
class ManifestRow:
    path: Path
    metadata: Metadata
    line: int


@dataclass(frozen=True)
class RowProblem:
    line: int
    file: str
    cause: str
    sheet: str = ""  # if several list photos
    left_out: bool = False  # the whole row, and not one value

    def __str__(self) -> str:
        return f"Line {self.line}{f' of “{self.sheet}”' if self.sheet else ''}: {self.cause}"


@dataclass(frozen=True)
class Manifest:
    """A row with one unreadable value is in both lists: its photo is kept, without that value."""

    rows: list[ManifestRow] = field(default_factory=list)
    problems: list[RowProblem] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)  # about its encoding
    tables: list[Table] = field(default_factory=list)
    named: dict[tuple[str, int], Path] = field(default_factory=dict)  # the file of each sheet's name and line
    without_file: list[int] = field(default_factory=list)  # lines, such as those of prints that have not been scanned


def read_manifest(path: Path, encoding: str = "", chosen: Chosen | None = None) -> Manifest:
    """Raises UnreadableInput if the file as a whole cannot be understood."""
    manifest = open_manifest(path, encoding, chosen or {})
    with _naming(path):
        if absent := set(chosen or ()).difference(*(table.columns.names for table in manifest.tables)):
            cause = f"No column is headed “{tidy(min(absent))}”, so what was chosen for it is not used."
            manifest.problems.append(RowProblem(manifest.tables[0].header_line if manifest.tables else 1, "", cause))
        return filled(manifest, path.absolute().parent)


def open_manifest(path: Path, encoding: str, chosen: Chosen) -> Manifest:
    """With its tables, which may not make sense yet, and no rows."""
    guesses: list[str] = []
    with _naming(path):
        return Manifest(tables=read_tables(path, encoding, chosen, guesses.append), guesses=guesses)


def filled(manifest: Manifest, folder: Path) -> Manifest:
    """Reads the rows of every sheet that lists photos."""
    if not (listing := [table for table in manifest.tables if table.lists_photos]):
        Columns.of([]).check()
    kept: dict[Path, ManifestRow] = {}
    for table in listing:
        table.columns.check()
        _read_table(table, table.sheet.name if len(listing) > 1 else "", folder, kept, manifest)
    manifest.rows.extend(kept.values())
    return manifest


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableInput as error:
        raise UnreadableInput(f"{printable_name(path)}: {error}") from error


def _read_table(table: Table, sheet: str, folder: Path, kept: dict[Path, ManifestRow], manifest: Manifest) -> None:
    def report(row: Row, cause: str, *, left_out: bool = False) -> None:
        file = tidy(row.known.get("file", ""))
        manifest.problems.append(RowProblem(row.line, file, tidy(cause), sheet=tidy(sheet), left_out=left_out))

    rows = table.rows()
    dates = DateColumn.of(cell for row in rows for cell in _date_cells(row))
    for row in rows:
        if not row.known.get("file") and not row.overflows:
            manifest.without_file.append(row.line)
            continue
        try:
            photo = manifest.named[table.sheet.name, row.line] = _photo_path(row, folder)
            file_status(photo)
            listed = ManifestRow(photo, _metadata(row, dates, partial(report, row)), row.line)
            if (first := kept.setdefault(photo, listed)).metadata != listed.metadata:
                report(row, f"Line {first.line} lists the same file with other values, and those are used.")
        except UnreadableInput as error:
            report(row, str(error), left_out=True)
    if short := next(((row, cell) for row in rows for cell in _date_cells(row) if dates.guesses_century(cell)), None):
        report(short[0], f"No year is written in full, so dates like “{short[1]}” are put in the last hundred years.")


def _photo_path(row: Row, folder: Path) -> Path:
    if row.overflows:
        raise UnreadableInput("The row has more cells than the header. Quote any value that holds the separator.")
    return cell_to_path(row.known["file"], folder)


def _metadata(row: Row, dates: DateColumn, report: Callable[[str], None]) -> Metadata:
    def read(what: str, parse: Callable[..., T], *cells: str) -> T | None:
        try:
            return parse(*cells) if any(cells) else None
        except UnreadableInput as error:
            report(f"The {what} is left out: {error}.")
            return None

    def cell(column: str) -> str:
        return stated(row.known.get(column, ""))

    hemispheres = _beside(row, _NORTH_OR_SOUTH), _beside(row, _EAST_OR_WEST)
    position = read("position", partial(parse_position, references=hemispheres), cell("latitude"), cell("longitude"))
    position = position or read("position", _pair, cell("coordinates"))
    heading = read("heading", _heading, cell("heading"))
    time, day = _date_cells(row)
    taken, date = dates.read_or_keep(time or day, report)
    if time and day:  # as in an export
        date = dates.dating(day)
    origin = row.known.get("position_source", "").casefold()
    if position and origin.startswith("estimate") and origin != CONFIRMED_ESTIMATE:
        report(f"The position is left out: it is an estimate. To use it, mark it “{CONFIRMED_ESTIMATE}”.")
        position = None
    return Metadata(
        position=position,
        position_source=_ORIGINS.get(origin, "file") if position else "",
        heading=heading,
        taken=taken,
        date=date,
        title=tidy(row.known.get("title", "")),
        tags=split_tags(row.known.get("tags", "")),
        author=tidy(row.known.get("author", "")),
        licence=tidy(row.known.get("licence", "")),
        source=tidy(row.known.get("source", "")),
        shelf_mark=tidy(cell("shelf_mark")),
        place=cell("place"),
        extra=row.extra,
    ).with_geo_tags_read()


def _beside(row: Row, headings: tuple[str, ...]) -> str:
    return next((stated(cell) for heading, cell in row.extra.items() if plain_heading(heading) in headings), "")


def _date_cells(row: Row) -> tuple[str, str]:
    """Its exact time and its date. The first that it has gains the time of day, if that has a column of its own."""
    cells = [tidy(stated(row.known.get(column, ""))) for column in ("taken", "date")]
    if (
        (day := cells[first := not cells[0]])
        and ":" not in day[8:]
        and _CLOCK.match(time := _beside(row, _TIME_OF_DAY))
    ):
        cells[first] = f"{day} {tidy(time)}"
    return cells[0], cells[1]


def _pair(text: str) -> Position | None:
    return parse_position(*split_pair(text))


def _heading(text: str) -> float | None:
    if text.upper() in _COMPASS_POINTS:
        return _COMPASS_POINTS.index(text.upper()) * 22.5
    degrees = number_or_nan(re.sub(r"\s*(°|deg\w*)$", "", text).replace(",", ".").translate(PLAIN_SIGNS))
    if degrees == _NO_HEADING:
        return None
    if (heading := heading_or_none(degrees)) is None:
        raise UnreadableInput(f"“{text}” is not a number of degrees from 0 to 360")
    return heading
