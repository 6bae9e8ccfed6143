"""Tables, CSV and GeoJSON as pieces of text, so that output starts at once and memory stays flat."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.core.management.base import OutputWrapper
from rich.cells import cell_len

from search.common.geometry import Position
from search.formats.cells import guard
from search.formats.text import visible

to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_ERASE_LINE = "\r\x1b[2K"


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """No cell can run as a formula. None is an empty cell."""
    writer = csv.writer(_Echo())
    yield writer.writerow(map(guard, header))
    for row in rows:
        yield writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in row])


def geojson_lines(points: Iterable[tuple[Position | None, Mapping[str, Any]]]) -> Iterator[str]:
    """A FeatureCollection with a feature on each line. One with no position has a null geometry."""
    yield '{"type": "FeatureCollection", "features": [\n'
    comma = ""
    for position, properties in points:
        geometry = {"type": "Point", "coordinates": [position.longitude, position.latitude]} if position else None
        yield f"{comma}{to_json({'type': 'Feature', 'geometry': geometry, 'properties': properties})}\n"
        comma = ","
    yield "]}\n"


def padded(text: str, width: int) -> str:
    """The text padded to a width on the terminal, where some characters take two columns."""
    return text + " " * (width - cell_len(text))


def table_line(*cells: str) -> str:
    return "  ".join(map(visible, cells)).rstrip() + "\n"


def write_out(stdout: OutputWrapper, pieces: Iterable[str]) -> None:
    """Writes each piece as soon as it is ready, as UTF-8 whatever the locale. Pieces are whole lines."""
    if hasattr(stdout, "reconfigure"):
        stdout.reconfigure(encoding="utf-8", newline="")
    on_terminal = stdout.isatty()
    # A progress bar may be on the last line. It draws itself again below.
    erase = _ERASE_LINE if on_terminal and sys.stderr.isatty() else ""
    for piece in pieces:
        stdout.write(erase + "\n".join(map(visible, re.split("\r?\n", piece))) if on_terminal else piece, ending="")
        stdout.flush()
