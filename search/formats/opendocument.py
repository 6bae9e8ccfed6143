"""The cells of an .ods workbook, as they are stored and as they are shown.

odfdo and calamine drop how a cell is shown, which tells "June 1923" from the first of June. They also write out a
repeated cell or space before it can be counted, so a file of 1 kB can take gigabytes.
"""

import re
from collections.abc import Iterable
from datetime import datetime

from search.common.errors import UnreadableInput
from search.formats.bounded import MAX_VALUE_LETTERS, scan_xml
from search.formats.sheets import Cell, Filling, Sheet, Typed, check_extent, date_text, excel_days, number_cell

MAX_LETTERS = 250_000_000  # once repeated cells are written out

_CELLS = ("table-cell", "covered-table-cell")
_FIRST_EXCEL_DAY = datetime(1900, 3, 1)
_DAY_PARTS = {"dd": "%d", "d": "%-d", "mm": "%m", "m": "%-m", "mmm": "%b", "mmmm": "%B", "yy": "%y", "yyyy": "%Y"}
_DAY_FORMATS = [
    f"{start}{year}"
    for start in ("dd/mm/", "mm/dd/", "d/m/", "m/d/", "dd.mm.", "dd-mm-", "d mmm ", "d mmmm ", "mmmm d, ")
    for year in ("yyyy", "yy")
]
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
# With a zero before or after. Three decimals could be thousands.
_PADDED = re.compile(r"(?=0\d|.*[.,].*0$)(\d+)(?:[.,](?!\d{3}$)(\d+))?")
_PART = re.compile(r"\d+|[^\W\d]+")


def read_opendocument(content: Iterable[bytes]) -> list[Sheet]:
    reader = _Reader()
    try:
        scan_xml(content, on_start=reader.start, on_text=reader.text, on_end=reader.end)
    except UnreadableInput as error:
        cause = str(error)
        raise UnreadableInput(cause if cause.endswith(".") else f"It cannot be read: {cause}.") from error
    return reader.filling.sheets


class _Reader:
    """A run of equal cells or rows is stored once with a count, and the empty rest of a sheet is such a run."""

    def __init__(self) -> None:
        self.filling = Filling()
        self._line = self._column = self._repeats = self._letters = 0
        self._row: list[Cell] = []
        self._cell: dict[str, str] = {}
        self._lines: list[str] = []
        self._hiding: set[str] = set()
        self._style = ""

    def start(self, path: list[str], prefixed: dict[str, str]) -> None:
        name, attributes = path[-1], {key.rpartition(":")[2]: value for key, value in prefixed.items()}
        if name == "style":
            self._style = attributes.get("name", "")
        elif name == "table-properties" and attributes.get("display") == "false":
            self._hiding.add(self._style)
        elif path[-2:] == ["spreadsheet", "table"]:
            hidden = attributes.get("style-name") in self._hiding
            self.filling.sheets.append(Sheet(attributes.get("name") or "Sheet", hidden))
            self._line = 0
        elif name == "table-row":
            self._row, self._column, self._repeats = [], 0, _count(attributes, "number-rows-repeated")
        elif name in _CELLS:
            self._cell, self._lines = attributes, []
        elif name == "p" and path[-2] in _CELLS:
            self._lines.append("")
        elif name in _SPACES:
            self.text(path, _SPACES[name] * min(_count(attributes, "c"), MAX_VALUE_LETTERS + 1))

    def text(self, path: list[str], text: str) -> None:
        if "p" in path and path[path.index("p") - 1] in _CELLS:  # and not in a comment or a drawing
            self._lines[-1] += text
            self._spend(len(text))
            if len(self._lines[-1]) > MAX_VALUE_LETTERS:
                raise UnreadableInput(f"A cell has more than {MAX_VALUE_LETTERS:,} letters.")

    def end(self, path: list[str]) -> None:
        if path[-1] in _CELLS:
            count = _count(self._cell, "number-columns-repeated")
            if cell := _cell(self._cell, shown := "\n".join(self._lines)):
                check_extent(self._line + self._repeats, self._column + count)
                self._spend(len(shown) * (count * self._repeats - 1))
                self._row += [""] * (self._column - len(self._row)) + [cell] * count
            self._column += count
        elif path[-1] == "table-row":
            for repeat in range(self._repeats if self._row else 0):
                self.filling.add(self._line + repeat + 1, self._row)
            self._line += self._repeats

    def _spend(self, letters: int) -> None:
        self._letters += letters
        if self._letters > MAX_LETTERS:
            raise UnreadableInput(f"It holds more than {MAX_LETTERS:,} letters.")


def _count(attributes: dict[str, str], name: str) -> int:
    return max(1, int(attributes.get(name, 1)))


def _cell(attributes: dict[str, str], shown: str) -> Cell:
    """Formats are given in Excel's terms, as far as they change what a cell says."""
    if "value" in attributes and attributes.get("value-type") not in ("string", "error"):
        if attributes.get("formula") in ("of:=TRUE()", "of:=FALSE()"):  # as LibreOffice keeps Excel's
            return Typed(attributes["formula"][4:-2], attributes["formula"] == "of:=TRUE()", "General")
        return number_cell(float(attributes["value"]), _number_format(shown))
    if stored := attributes.get("date-value"):
        moment = datetime.fromisoformat(stored).replace(tzinfo=None)
        parts = _PART.findall(shown)
        short = len(parts) in (1, 2) and moment.day == 1 and parts[-1][-2:] == f"{moment:%y}"
        code = ("yyyy", "mmm yyyy")[len(parts) - 1] if short else _day_format(moment, shown)
        text = date_text(moment, code)
        code = "yyyy-mm-dd hh:mm:ss" if ":" in text else code
        return Typed(text, excel_days(moment), code) if moment >= _FIRST_EXCEL_DAY else text
    if stored := attributes.get("boolean-value"):
        return Typed(stored.upper(), stored == "true", "General")
    return shown or attributes.get("string-value") or ("" if "value-type" in attributes else _formula(attributes))


def _day_format(moment: datetime, shown: str) -> str:
    def show(code: str) -> str:
        return re.sub("[dmy]+", lambda part: moment.strftime(_DAY_PARTS[part[0]]), code)

    return next((code for code in _DAY_FORMATS if show(code) == shown), "yyyy-mm-dd")


def _number_format(shown: str) -> str:
    if padded := _PADDED.fullmatch(shown):
        return "0" * (len(padded[1]) if shown[0] == "0" else 1) + (f".{'0' * len(padded[2])}" if padded[2] else "")
    return "0.00%" if "%" in shown else "General"


def _formula(attributes: dict[str, str]) -> str:
    """The text of one that was saved with no result."""
    return attributes.get("formula", "").removeprefix("of:")
