"""The note that visearch leaves in GPSProcessingMethod beside a position that it wrote, and how it is read back."""

import re
from typing import Literal

from search.geometry import Position, distance_m

_MARK = re.compile(r"visearch (?P<origin>\w+) at (?P<latitude>-?\d+\.\d+) (?P<longitude>-?\d+\.\d+)")
_SAME_M = 3.0


def mark(origin: str, position: Position) -> str:
    """It repeats the position, because an editor that moves a photo leaves this field as it was."""
    return f"visearch {origin} at {position.latitude:.6f} {position.longitude:.6f}"


def source_of(
    position: Position | None, method: str, *, unmarked: Literal["camera", "file"]
) -> Literal["camera", "file", ""]:
    """Where a position came from; "" if there is none, or only an estimate, which must not pass for a fact."""
    if position is None:
        return ""
    if (found := _MARK.search(method)) is None:
        return unmarked
    unmoved = distance_m(position, (float(found["latitude"]), float(found["longitude"]))) < _SAME_M
    return "" if unmoved and found["origin"] == "estimate" else "file"
