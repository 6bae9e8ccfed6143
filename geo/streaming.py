"""CSV and GeoJSON as pieces of text, so that output starts at once and memory stays flat."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from search.geometry import Position
from search.reading.cells import guard

to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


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
