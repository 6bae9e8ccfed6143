"""A CSV that lists photos, with what is known about each."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.cells import cell_to_path, split_tags
from search.formats.coordinates import PLAIN_SIGNS, heading_or_none, number_or_nan, parse_position, split_pair
from search.formats.dates import Dating
from search.formats.encodings import text_lines
from search.formats.files import file_status, printable_name, read_limited
from search.formats.metadata import Metadata, Origin
from search.formats.tables import PLACE_NAMES, SHELF_MARK_NAMES, Row, plain_heading, read_rows
from search.formats.text import tidy
from search.formats.times import DateColumn

T = TypeVar("T")

MAX_MANIFEST_BYTES = 250_000_000
CONFIRMED_ESTIMATE = "estimate (confirmed)"
_ORIGINS: dict[str, Origin] = {
    "camera": "camera",
    "track": "track",
    "curator": "curator",
    CONFIRMED_ESTIMATE: "estimate",
}
_NO_VALUE = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "\\n", "none", "unknown"}
_NO_VALUE |= {"n.d.", "n.d", "nd", "[n.d.]", "s.d.", "o.j.", "undated", "no date", "0000:00:00 00:00:00", "0000-00-00"}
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


@dataclass(frozen=True)
class Manifest:
    """A row with one unreadable value is in both lists: its photo is kept, without that value."""

    rows: list[ManifestRow] = field(default_factory=list)
    problems: list[RowProblem] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)  # about its encoding


def read_manifest(path: Path, encoding: str = "") -> Manifest:
    """Raises UnreadableInput if the file as a whole cannot be understood."""
    guesses: list[str] = []
    try:
        rows = read_rows(text_lines(BytesIO(read_limited(path, MAX_MANIFEST_BYTES)), encoding, guesses.append))
    except UnreadableInput as error:
        raise UnreadableInput(f"{printable_name(path)}: {error}") from error
    folder = path.absolute().parent
    dates = DateColumn.of(map(_date_cell, rows))
    kept: dict[Path, ManifestRow] = {}
    problems = []
    for row in rows:
        causes: list[str] = []
        try:
            photo = _photo_path(row, folder)
            listed = ManifestRow(photo, _metadata(row, dates, causes.append), row.line)
            if (first := kept.setdefault(photo, listed)).metadata != listed.metadata:
                causes.append(f"Line {first.line} lists the same file with other values, and those are used.")
        except UnreadableInput as error:
            causes.append(str(error))
        problems += [RowProblem(row.line, tidy(row.known.get("file", "")), tidy(cause)) for cause in causes]
    if short := next((row for row in rows if dates.guesses_century(_date_cell(row))), None):
        cause = f"No year is written in full, so dates like “{_date_cell(short)}” are put in the last hundred years."
        problems.append(RowProblem(short.line, tidy(short.known.get("file", "")), cause))
    return Manifest(list(kept.values()), problems, guesses)


def _photo_path(row: Row, folder: Path) -> Path:
    if row.overflows:
        raise UnreadableInput("The row has more cells than the header. Quote any value that holds the separator.")
    if not row.known.get("file"):
        raise UnreadableInput("The row names no file.")
    path = cell_to_path(row.known["file"], folder)
    file_status(path)
    return path


def _metadata(row: Row, dates: DateColumn, report: Callable[[str], None]) -> Metadata:
    def read(what: str, parse: Callable[..., T], *cells: str) -> T | None:
        try:
            return parse(*cells) if any(cells) else None
        except UnreadableInput as error:
            report(f"The {what} is left out: {error}.")
            return None

    def cell(column: str) -> str:
        return _value(row.known.get(column, ""))

    hemispheres = _beside(row, _NORTH_OR_SOUTH), _beside(row, _EAST_OR_WEST)
    position = read("position", partial(parse_position, references=hemispheres), cell("latitude"), cell("longitude"))
    position = position or read("position", _pair, cell("coordinates"))
    heading = read("heading", _heading, cell("heading"))
    when = _date_cell(row)
    taken, date = read("time", dates.read, when) or (None, Dating(when) if when else None)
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
        **archival_values(row.extra),
        extra={"date": date.text} | row.extra if date and not taken else row.extra,
    ).with_geo_tags_read()


def archival_values(extra: dict[str, str]) -> dict[str, Any]:
    """The shelf mark and the place among a row's other columns."""
    cells = {plain_heading(heading): tidy(_value(cell)) for heading, cell in reversed(extra.items())}
    return {
        "shelf_mark": next(filter(None, map(cells.get, SHELF_MARK_NAMES)), ""),
        "place": ", ".join(filter(None, map(cells.get, PLACE_NAMES))),
    }


def _value(cell: str) -> str:
    return "" if cell.casefold() in _NO_VALUE else cell


def _beside(row: Row, headings: tuple[str, ...]) -> str:
    return next((_value(cell) for heading, cell in row.extra.items() if plain_heading(heading) in headings), "")


def _date_cell(row: Row) -> str:
    """With its time of day, if that has a column of its own. An export has `date` as well as `taken`."""
    day, time = tidy(_value(row.known.get("taken", "")) or _beside(row, ("date",))), _beside(row, _TIME_OF_DAY)
    return f"{day} {tidy(time)}" if day and _CLOCK.match(time) and ":" not in day[8:] else day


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
