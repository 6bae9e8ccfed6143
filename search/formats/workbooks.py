"""Reading .xlsx and .ods. They are zip files from anywhere, so their size is checked before they are parsed."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from search.common.errors import UnreadableInput
from search.formats.bounded import MAX_XML_TAGS
from search.formats.opendocument import read_opendocument
from search.formats.sheets import Cell, Filling, Sheet, Typed, check_extent, date_text, excel_days, number_cell

MAX_UNPACKED_BYTES = 250_000_000
MAX_PARTS = 100_000
MAX_SHEETS = 200
MAX_SPANNED = 20_000_000  # cells, with those that have only a style
MAX_CELL_TAGS = 4 * MAX_XML_TAGS  # a cell takes four, and a text four more
MAX_OTHER_TAGS = 500_000  # in styles and the like, which are held whole

_PICTURES = re.compile(r"xl/media/.*")
_CELLS = re.compile(r"xl/(worksheets/[^/]*|sharedStrings\.xml|calcChain\.xml)")
_ESCAPED = re.compile(r"_x(005F|00[01][0-9A-F])_")
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
# What zipfile and openpyxl raise on damaged data.
_DAMAGE = (
    *(BadZipFile, zlib.error, OSError, EOFError, RuntimeError, SyntaxError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


def read_workbook(data: bytes) -> list[Sheet]:
    if data.startswith(_OLD_OR_LOCKED):
        raise UnreadableInput("It has a password, or is in Excel’s old format. Save it as .xlsx with no password.")
    try:
        with ZipFile(BytesIO(data)) as archive:
            parts = archive.infolist()
            if len(parts) > MAX_PARTS or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
                raise UnreadableInput(
                    f"It unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB or {MAX_PARTS:,} parts."
                )
            if "content.xml" in archive.namelist():
                sheets = read_opendocument(_pieces(archive, "content.xml"))
                _check_count(sheets)
                return sheets
            _check_tags(archive)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not needed
            return _read_excel(data)
    except UnreadableInput:
        raise
    except _DAMAGE as error:
        raise UnreadableInput("It is not an .xlsx or .ods workbook, or is cut off or damaged.") from error


def _pieces(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as part:
        yield from iter(partial(part.read, 1 << 20), b"")


def _check_count(sheets: list[Any]) -> None:
    if len(sheets) > MAX_SHEETS:
        raise UnreadableInput(f"It has more than {MAX_SHEETS} sheets.")


def _check_tags(archive: ZipFile) -> None:
    tags = {True: 0, False: 0}
    for name in archive.namelist():
        for piece in () if _PICTURES.fullmatch(name) else _pieces(archive, name):
            tags[bool(_CELLS.fullmatch(name))] += piece.count(b"<")
            if tags[True] > MAX_CELL_TAGS or tags[False] > MAX_OTHER_TAGS:
                raise UnreadableInput(
                    f"It has more than {MAX_CELL_TAGS:,} XML tags for its cells, or {MAX_OTHER_TAGS:,} for the rest."
                )
            if b"<!ENTITY" in piece:
                raise UnreadableInput("It declares XML entities of its own.")


def _read_excel(data: bytes) -> list[Sheet]:
    """A formula gives the value that was saved with it, or else its own text. It is never worked out."""
    filling = Filling()
    with closing(_opened(data, results=False)) as book, ExitStack() as later:
        _check_count(book.worksheets)
        results = cache(lambda: later.enter_context(closing(_opened(data, results=True))))
        for worksheet in book.worksheets:
            filling.sheets.append(sheet := Sheet(worksheet.title, hidden=worksheet.sheet_state != "visible"))
            formulas = set()
            for line, row in _rows(worksheet):
                if full := [cell for cell in row if cell.value not in (None, "")]:
                    filling.add(line, [_excel_cell(cell) for cell in row[: full[-1].column]])
                    formulas |= {(line, cell.column) for cell in full if cell.data_type == "f"}
            for line, row in _rows(results()[sheet.name]) if formulas else ():
                for column, cell in enumerate(row, start=1):
                    if (line, column) in formulas and (cell.value is not None or cell.data_type == "str"):
                        sheet.rows[line][column - 1] = _excel_cell(cell)
    return filling.sheets


def _opened(data: bytes, *, results: bool) -> Any:
    from openpyxl import load_workbook  # slow to start

    return load_workbook(BytesIO(data), read_only=True, data_only=results, keep_links=False)


def _rows(worksheet: Any) -> Iterator[tuple[int, Any]]:
    worksheet.reset_dimensions()  # the stated ones may be wrong, either way
    spanned = 0
    for line, row in enumerate(worksheet.iter_rows(), start=1):
        check_extent(line, 1)
        if (spanned := spanned + len(row)) > MAX_SPANNED:
            raise UnreadableInput(f"A sheet spans more than {MAX_SPANNED:,} cells. Delete its unused rows and columns.")
        yield line, row


def _excel_cell(cell: Any) -> Cell:
    match value := cell.value:
        case None:
            return ""
        case str():
            return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value).replace("\0", "")
        case bool():
            return Typed(str(value).upper(), value, "General")
        case int() | float():
            return number_cell(value, cell.number_format)
        case time() | timedelta():
            return Typed(str(value), excel_days(value), cell.number_format)
        case date():
            moment = value if isinstance(value, datetime) else datetime.combine(value, time())
            return Typed(date_text(moment, cell.number_format), excel_days(moment), cell.number_format)
    return str(getattr(value, "text", ""))  # a formula over several cells
