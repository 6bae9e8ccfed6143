"""A catalogue as a CSV or a workbook: its sheets, and on each the header and what its columns mean."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice, pairwise
from pathlib import Path

from search.formats.cells import unguard
from search.formats.columns import Chosen, Columns
from search.formats.encodings import text_lines
from search.formats.files import read_limited
from search.formats.sheets import Cell, Sheet, text_of
from search.formats.tables import HEAD_LINES, Row, TableReader
from search.formats.workbooks import read_workbook

MAX_MANIFEST_BYTES = 250_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods", ".xls")  # the last, so that it is refused with advice
CATALOGUE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header_line: int  # 0 if the sheet is empty
    columns: Columns

    @property
    def lists_photos(self) -> bool:
        return "file" in self.columns.meanings and not self.sheet.hidden

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, without empty ones and repeats of it."""
        header = self.columns.header
        for line, raw in self.sheet.rows.items():
            if line > self.header_line and any(cells := _texts(self.sheet, raw)) and cells != header[: len(cells)]:
                yield line, cells

    def rows(self) -> list[Row]:
        return [self.columns.row(line, cells) for line, cells in self.body()]


def read_tables(path: Path, encoding: str, chosen: Chosen, on_guess: Callable[[str], object]) -> list[Table]:
    data = read_limited(path, MAX_MANIFEST_BYTES)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [_workbook_table(sheet, chosen) for sheet in read_workbook(data)]
    return [_csv_table(list(text_lines(BytesIO(data), encoding, on_guess)), chosen)]


def _texts(sheet: Sheet, cells: list[Cell]) -> list[str]:
    """Only a CSV needs an apostrophe to keep text from running as a formula."""
    texts = [text_of(cell).strip() for cell in cells]
    return texts if sheet.name else [unguard(text) for text in texts]


def _workbook_table(sheet: Sheet, chosen: Chosen) -> Table:
    width = max(map(len, sheet.rows.values()), default=0)
    head = {line: _texts(sheet, cells) for line, cells in islice(sheet.rows.items(), HEAD_LINES)}
    return Table(sheet, *_header({line: cells + [""] * (width - len(cells)) for line, cells in head.items()}, chosen))


def _csv_table(lines: list[str], chosen: Chosen) -> Table:
    reader = TableReader(iter(lines))
    heads: dict[str, dict[int, list[str]]] = {}
    for separator, line, cells in reader.first_records():
        heads.setdefault(separator, {})[line] = cells
    headers = {separator: _header(head, chosen) for separator, head in (heads or {",": {}}).items()}
    separator = max(headers, key=lambda each: _merit(headers[each][1]))
    records = [*reader.records(separator, below=0), (len(lines) + 1, [])]
    sheet = Sheet()
    for (line, cells), (end, _) in pairwise(records):
        written = _with_spaces(cells, lines[line - 1 : end - 1], separator)
        if any(written):
            sheet.rows[line] = [*written[: max(index for index, cell in enumerate(written) if cell) + 1]]
    return Table(sheet, *headers[separator])


def _with_spaces(cells: list[str], lines: list[str], separator: str) -> list[str]:
    """The reader passes over a space after a separator, to see a quotation mark behind it. The space is the cell's."""
    if not any(f"{separator} " in f"{separator}{line}" for line in lines):
        return cells
    exact = next(csv.reader(lines, delimiter=separator))
    return exact if [cell.strip() for cell in exact] == [cell.strip() for cell in cells] else cells


def _header(head: dict[int, list[str]], chosen: Chosen) -> tuple[int, Columns]:
    """The early row that makes the best header."""
    rows = list(head.values())
    found = ((line, Columns.of(cells, chosen, rows[at + 1 :])) for at, (line, cells) in enumerate(head.items()))
    return max(found, key=lambda each: _merit(each[1]), default=(0, Columns.of([])))


def _merit(columns: Columns) -> tuple[int, ...]:
    """A title above a column of file names would also pass for a header, but for its few cells."""
    named = sum(
        bool(meaning) or name in columns.chosen for name, meaning in zip(columns.names, columns.meanings, strict=True)
    )
    return "file" in columns.meanings, named, sum(map(bool, columns.header))
