"""A curator's table cell for cell, whichever program saved it."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from typing import NamedTuple

from search.common.errors import UnreadableInput

MAX_COLUMNS = 1000
MAX_CELLS = 5_000_000  # with the empty ones that lie to the left of a full one
MAX_ROWS = 1_048_576  # Excel's

_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_PLAIN_NUMBER = re.compile(r"(\d+)(?:\.(\d+))?")
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')


class Typed(NamedTuple):
    """A cell that is not text. JSON stores it as a list."""

    text: str  # what it says
    value: float | bool  # a date is a count of days, as in Excel
    format: str  # Excel's code for how it is shown


Cell = str | Typed


@dataclass
class Sheet:
    name: str = ""  # empty for a CSV
    hidden: bool = False
    rows: dict[int, list[Cell]] = field(default_factory=dict)  # by line, from 1; without empty rows or row ends


class Filling:
    """The sheets of a workbook that is being read. A small file can describe billions of cells, so they are counted."""

    def __init__(self) -> None:
        self.sheets: list[Sheet] = []
        self._cells = 0

    def add(self, line: int, cells: list[Cell]) -> None:
        self._cells += len(cells)
        check_extent(line, len(cells))
        if self._cells > MAX_CELLS:
            raise UnreadableInput(f"It has more than {MAX_CELLS:,} cells.")
        self.sheets[-1].rows[line] = cells


def check_extent(line: int, column: int) -> None:
    if line > MAX_ROWS or column > MAX_COLUMNS:
        raise UnreadableInput(f"It has a cell beyond row {MAX_ROWS:,} or column {MAX_COLUMNS:,}.")


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def number_cell(value: float, code: str) -> Typed:
    """A shelf mark that is shown as 00042 or 12.10 says so. No digit is lost that the format hides."""
    if not math.isfinite(value):
        raise ValueError(value)
    text = f"{value:.15g}"
    if (digits := _PLAIN_NUMBER.fullmatch(text)) and (zeros := _PADDED.fullmatch(code)):
        decimals = (digits[2] or "").ljust(len(zeros[2] or ""), "0")
        text = digits[1].zfill(len(zeros[1])) + (decimals and f".{decimals}")
    return Typed(text, value, code)


def excel_days(value: datetime | time | timedelta) -> float:
    from openpyxl.utils.datetime import to_excel  # slow to start

    return float(to_excel(value))  # type: ignore[no-untyped-call]


def date_text(moment: datetime, code: str) -> str:
    """A spreadsheet stores "June 1923" as the first of the month, and only its format tells."""
    shown = _LITERALS.sub("", code.lower())
    if moment.time() != time():
        return moment.isoformat(" ")
    return f"{moment:%Y-%m-%d}"[: 10 if "d" in shown or "y" not in shown else 7 if "m" in shown else 4]
