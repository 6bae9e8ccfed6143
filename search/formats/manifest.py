"""A CSV that lists photos, with what is known about each."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.cells import cell_to_path, split_tags
from search.formats.coordinates import PLAIN_SIGNS, heading_or_none, number_or_nan, parse_position, split_pair
from search.formats.encodings import text_lines
from search.formats.files import file_status, printable_name, read_limited
from search.formats.metadata import Metadata, Origin
from search.formats.tables import Row, read_rows
from search.formats.text import tidy
from search.formats.times import is_day_first, typed_time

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
    day_first = is_day_first(row.known.get("taken", "") for row in rows)
    kept: dict[Path, ManifestRow] = {}
    problems = []
    for row in rows:
        causes: list[str] = []
        try:
            photo = _photo_path(row, folder)
            listed = ManifestRow(photo, _metadata(row, day_first, causes.append), row.line)
            if (first := kept.setdefault(photo, listed)).metadata != listed.metadata:
                causes.append(f"Line {first.line} lists the same file with other values, and those are used.")
        except UnreadableInput as error:
            causes.append(str(error))
        problems += [RowProblem(row.line, tidy(row.known.get("file", "")), tidy(cause)) for cause in causes]
    return Manifest(list(kept.values()), problems, guesses)


def _photo_path(row: Row, folder: Path) -> Path:
    if row.overflows:
        raise UnreadableInput("The row has more cells than the header. Quote any value that holds the separator.")
    if not row.known.get("file"):
        raise UnreadableInput("The row names no file.")
    path = cell_to_path(row.known["file"], folder)
    file_status(path)
    return path


def _metadata(row: Row, day_first: bool | None, report: Callable[[str], None]) -> Metadata:
    def read(what: str, parse: Callable[..., T], *columns: str) -> T | None:
        cells = ["" if (cell := row.known.get(column, "")).casefold() in _NO_VALUE else cell for column in columns]
        try:
            return parse(*cells) if any(cells) else None
        except UnreadableInput as error:
            report(f"The {what} is left out: {error}.")
            return None

    position = read("position", parse_position, "latitude", "longitude") or read("position", _pair, "coordinates")
    origin = row.known.get("position_source", "").casefold()
    if position and origin.startswith("estimate") and origin != CONFIRMED_ESTIMATE:
        report(f"The position is left out: it is an estimate. To use it, mark it “{CONFIRMED_ESTIMATE}”.")
        position = None
    return Metadata(
        position=position,
        position_source=_ORIGINS.get(origin, "file") if position else "",
        heading=read("heading", _heading, "heading"),
        taken=read("time", lambda text: typed_time(text, day_first=day_first), "taken"),
        title=tidy(row.known.get("title", "")),
        tags=split_tags(row.known.get("tags", "")),
        author=tidy(row.known.get("author", "")),
        licence=tidy(row.known.get("licence", "")),
        source=tidy(row.known.get("source", "")),
        extra=row.extra,
    )


def _pair(text: str) -> Position | None:
    return parse_position(*split_pair(text))


def _heading(text: str) -> float | None:
    if text.upper() in _COMPASS_POINTS:
        return _COMPASS_POINTS.index(text.upper()) * 22.5
    degrees = number_or_nan(re.sub(r"\s*(°|deg\w*)$", "", text).replace(",", ".").translate(PLAIN_SIGNS))
    if (heading := heading_or_none(degrees)) is None:
        raise UnreadableInput(f"“{text}” is not a number of degrees from 0 to 360")
    return heading
