"""Writing .xlsx a row at a time. Text is only ever stored as text, whatever it looks like."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import IO, Any

from search.formats.sheets import Typed

MAX_LETTERS = 32_767  # in a cell of Excel's
MAX_NAME = 31
NARROWEST, WIDEST = 8, 45  # columns, in letters

_CUT = f" [cut: Excel holds only {MAX_LETTERS:,} letters]"
_NOT_IN_NAMES = re.compile(r"[\[\]:*?/\\\x00-\x1f]")

Value = str | float | Typed | None


class ExcelWriter:
    def __init__(self, file: IO[bytes]) -> None:
        from xlsxwriter import Workbook  # slow to start

        self._book = Workbook(file, {"constant_memory": True})
        self._names = {"history"}  # Excel keeps that one for itself
        self._any_shown = False
        self._style = cache(lambda code, bold: self._book.add_format({"num_format": code, "bold": bold}))

    def add_sheet(
        self, name: str, rows: Iterable[tuple[int, Sequence[Value]]], *, header_line: int | None, hidden: bool = False
    ) -> None:
        """Rows come in order, each with its line from 1."""
        sheet, widths = self._book.add_worksheet(self._free_name(name)), dict[int, int]()
        for line, cells in rows:
            for column, cell in enumerate(cells):
                if cell is not None and cell != "":
                    letters = self._write(sheet, line - 1, column, cell, bold=line == header_line)
                    if line >= (header_line or 0):
                        widths[column] = max(widths.get(column, NARROWEST), letters)
        for column, letters in widths.items():
            sheet.set_column(column, column, min(letters, WIDEST) + 2)
        if header_line:
            sheet.freeze_panes(header_line, 0)
        if hidden:
            sheet.hide()
        elif not self._any_shown:
            sheet.activate()
            self._any_shown = True

    def close(self) -> None:
        self._book.close()

    def _write(self, sheet: Any, row: int, column: int, cell: str | float | Typed, *, bold: bool) -> int:
        """Gives the number of letters that it shows."""
        if not isinstance(cell, str):
            text, value, code = cell if isinstance(cell, Typed) else (f"{cell:.9g}", cell, "General")
            write = sheet.write_boolean if isinstance(value, bool) else sheet.write_number
            write(row, column, value, self._style(code, bold))
            return max(len(text), len(code))
        text = cell if len(cell) <= MAX_LETTERS else cell[: MAX_LETTERS - len(_CUT)] + _CUT
        sheet.write_string(row, column, text, self._style("@", bold))  # "@" keeps it text when it is edited
        return len(text)

    def _free_name(self, wanted: str) -> str:
        name = stem = _NOT_IN_NAMES.sub(" ", wanted)[:MAX_NAME].strip("'") or "Sheet"
        number = 1
        while name.lower() in self._names:
            number += 1
            name = f"{stem[: MAX_NAME - len(f' ({number})')]} ({number})"
        self._names.add(name.lower())
        return name
