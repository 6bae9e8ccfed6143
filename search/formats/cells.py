"""How text is written in a CSV cell, and read back to the same value."""

import csv
import os
import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote_to_bytes

from search.formats.text import unique_tags

# A spreadsheet runs a cell that starts like this. Apostrophes are included so that guarding can be undone exactly.
_FORMULA = re.compile(r"'*(\s*[-=+@－＝＋＠]|[\t\r\n])")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[;"]')


def guard(text: str) -> str:
    """Text that a spreadsheet will show and not run. Numbers stay numbers."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def join_tags(tags: Sequence[str]) -> str:
    cell = "; ".join('"' + tag.replace('"', '""') + '"' if _NEEDS_QUOTES.search(tag) else tag for tag in tags)
    return f"{cell};" if len(tags) == 1 and _tag_separator(cell) in cell else cell


def split_tags(cell: str) -> tuple[str, ...]:
    """Tags are separated by semicolons or, in a cell that has none, by bars, new lines or commas."""
    separator = _tag_separator(cell)
    return unique_tags(
        tag for line in csv.reader(cell.splitlines(), delimiter=separator, skipinitialspace=True) for tag in line
    )


def path_to_cell(path: str) -> str:
    """A name that is not plain UTF-8 text survives as a file: URL."""
    return path if path.isprintable() and path == path.strip() else Path(path).absolute().as_uri()


def cell_to_path(cell: str, folder: Path) -> Path:
    if cell.startswith("file:///"):
        return Path(os.fsdecode(unquote_to_bytes(cell.removeprefix("file://"))))
    if "\\" in cell or not cell.isascii():  # Windows writes its own slashes, and macOS its own accents
        slashed = cell.replace("\\", "/")
        spellings = (cell, slashed, normalize("NFC", slashed), normalize("NFD", slashed))
        cell = next((spelling for spelling in spellings if os.path.exists(folder / spelling)), cell)
    return Path(os.path.normpath(folder / cell))


def _tag_separator(cell: str) -> str:
    return ";" if ";" in cell else "|" if "|" in cell else ","
