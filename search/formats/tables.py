"""A table as spreadsheets save it: finding its separator, its header and what each column means."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from search.common.errors import UnreadableInput
from search.formats.cells import unguard

Names = dict[str, tuple[str, ...]]  # each column, with its plain headings in order of preference

_NAMES: Names = {
    "file": ("file", "sourcefile", "filepath", "path", "imagepath", "filename", "imagefile", "image", "photo"),
    "latitude": ("latitude", "lat", "gpslatitude", "gpslat", "decimallatitude"),
    "longitude": ("longitude", "lon", "lng", "long", "gpslongitude", "gpslon", "decimallongitude"),
    "heading": ("heading", "bearing", "compassangle", "gpsimgdirection"),
    "taken": (
        "taken",
        "datetaken",
        "takenat",
        "datetimeoriginal",
        "capturedat",
        "datetime",
        "timestamp",
        "date",
        "createdate",
    ),
    "title": ("title", "caption"),
    "tags": ("tags", "keywords"),
    "author": ("author", "photographer", "artist", "creator"),
    "licence": ("licence", "license"),
    "source": ("source", "sourceurl", "url"),
    "position_source": ("positionsource",),
}
COLUMNS = tuple(_NAMES)
_PAIR_NAMES = ("coordinates", "coords", "latlon", "latlng", "latlong", "gpsposition")
# ExifTool's name for a group of tags, or a unit
_DECORATION = re.compile(r"^(exif|exififd|gps|xmp|iptc|composite):|[(\[]\s*(°|deg\w*|decimal.*|dd|wgs ?84|utc)\s*[)\]]")
_SEPARATORS = ",;\t|"
HEAD_LINES = 50


@dataclass(frozen=True)
class Row:
    line: int
    known: dict[str, str]  # by the names in COLUMNS, and "coordinates" for a column that holds both
    extra: dict[str, str]
    overflows: bool  # it has cells beyond the last column


class Record(NamedTuple):
    separator: str
    line: int
    cells: list[str]


class TableReader:
    """Goes through the lines once. With `bare_tabs` a table with tabs quotes nothing, as in a database's dump."""

    def __init__(self, lines: Iterator[str], *, bare_tabs: bool = False) -> None:
        self._head, self._rest, self._bare_tabs = list(islice(lines, HEAD_LINES)), lines, bare_tabs

    def first_records(self) -> Iterator[Record]:
        """Under each separator that the table may have."""
        for separator in _SEPARATORS:
            with suppress(UnreadableInput):  # quotation marks look misplaced under the wrong separator
                for line, cells in self._records(self._head, separator):
                    yield Record(separator, line, _cleaned(cells))

    def header(self, names: Names) -> Record | None:
        """The early record that names the most known columns, the first of `names` among them."""
        headers = (record for record in self.first_records() if next(iter(names)) in known_columns(record.cells, names))
        return max(headers, key=lambda one: (len(known_columns(one.cells, names)), len(one.cells)), default=None)

    def records(self, separator: str, *, below: int) -> Iterator[tuple[int, list[str]]]:
        """Each with the line that it starts on."""
        return dropwhile(lambda record: record[0] <= below, self._records(chain(self._head, self._rest), separator))

    def _records(self, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
        bare = self._bare_tabs and separator == "\t"
        reader = csv.reader(
            lines, delimiter=separator, quotechar=None if bare else '"', skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise UnreadableInput(
                f"Line {line} has a misplaced quotation mark or an overlong cell ({error})."
            ) from error


def read_rows(lines: Iterator[str], names: Names, *, bare_tabs: bool = False) -> list[Row]:
    """The rows below the header, without the empty ones. The first column of `names` is required."""
    table = TableReader(lines, bare_tabs=bare_tabs)
    if not (found := table.header(names)):
        raise UnreadableInput(f"No column is headed “{next(iter(names))}”.")
    separator, header_line, header = found
    known = known_columns(header, names)
    check_columns(header, known)
    extra = {name: index for index, name in enumerate(column_names(header)) if index not in known.values()}
    return [
        Row(
            line,
            known={name: cells[index] for name, index in known.items() if index < len(cells)},
            extra={name: cells[index] for name, index in extra.items() if index < len(cells) and cells[index]},
            overflows=any(cells[len(header) :]),
        )
        for line, raw in table.records(separator, below=header_line)
        if any(cells := _cleaned(raw)) and cells != header
    ]


def _cleaned(cells: list[str]) -> list[str]:
    return [unguard(cell.strip()) for cell in cells]


@lru_cache(maxsize=1024)
def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", _DECORATION.sub("", heading.casefold()))


def known_columns(header: list[str], names: Names = _NAMES) -> dict[str, int]:
    plain = [plain_heading(heading) for heading in header]
    known = {}
    for column, spellings in names.items():
        if found := [name for name in spellings if name in plain]:
            known[column] = plain.index(found[0])
    if not known.keys() & {"latitude", "longitude"} and (found := [name for name in _PAIR_NAMES if name in plain]):
        known["coordinates"] = plain.index(found[0])
    return known


def check_columns(header: list[str], known: dict[str, int]) -> None:
    plain = [plain_heading(heading) for heading in header]
    for index in known.values():
        if plain.count(plain[index]) > 1:
            raise UnreadableInput(f"Two columns are headed “{header[index]}”. Rename or remove one.")
    for present, absent in (("latitude", "longitude"), ("longitude", "latitude")):
        if present in known and absent not in known:
            raise UnreadableInput(f"There is a column for {present}, but none is headed “{absent}”.")


def column_names(header: list[str]) -> list[str]:
    """A different name for each column, which is its heading if that will do."""
    names: dict[str, None] = {}
    for index, heading in enumerate(header):
        name = heading or f"column {index + 1}"
        while name in names:
            name += f" (column {index + 1})"
        names[name] = None
    return list(names)
