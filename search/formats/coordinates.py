"""Latitudes, longitudes and headings, in the many ways that they are written."""

import math
import re
from typing import Any

from search.common.errors import UnreadableInput
from search.common.geometry import Position, wrap_longitude

PLAIN_SIGNS = str.maketrans("−–－＋．", "---+.")  # as word processors and East Asian keyboards give them

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_DEGREES_MINUTES_SECONDS = re.compile(
    rf"""(?P<before>[NSEW])?\s*(?P<sign>[-+])?\s*
    (?P<degrees>(?:{_NUMBER})(?:E[-+]?\d+)?)
    (?:(?:\s*(?:[°º˚:,]|DEG)\s*|\s+)(?P<minutes>{_NUMBER})
       (?:(?:\s*['′’:,]\s*|\s+)(?P<seconds>{_NUMBER}))?)?
    \s*(?:[°º˚'′’"″”]{{1,2}}|DEG)?\s*(?P<after>[NSEW])?""",
    re.VERBOSE,
)
_LONGEST_ANGLE = 64


def parse_degrees(text: str, *, hemispheres: str, reference: str = "") -> float:
    """Read `-79.077`, `79.077 W`, `79,4.62W` or `79°4'37.2"W`. `hemispheres` is "NS" or "EW".

    A comma separates degrees from minutes, as in XMP. `reference` is a hemisphere that was stored apart.
    """
    spelling = text.strip().upper().translate(PLAIN_SIGNS)
    match = _DEGREES_MINUTES_SECONDS.fullmatch(spelling) if len(spelling) <= _LONGEST_ANGLE else None
    if not match:
        raise UnreadableInput(f"“{text}” is not a number of degrees")
    degrees, minutes, seconds = (float(match[part] or 0) for part in ("degrees", "minutes", "seconds"))
    if minutes > 60 or seconds > 60 or (match["minutes"] and not degrees.is_integer()):
        raise UnreadableInput(f"“{text}” is not a number of degrees")
    letter = match["before"] or match["after"] or ""
    if letter not in hemispheres:
        raise UnreadableInput(f"“{text}” is marked {letter}, where {' or '.join(hemispheres)} belongs")
    value = degrees + minutes / 60 + seconds / 3600
    return signed(-value if match["sign"] == "-" else value, letter or reference)


def parse_position(latitude: str, longitude: str, *, references: tuple[str, str] = ("", "")) -> Position | None:
    """Two cells as a person types them, decimal commas included, and their hemispheres. 0, 0 is no position."""
    for reference, words in zip(references, (("north", "south"), ("east", "west")), strict=True):
        if not any(word.startswith(reference.casefold()) for word in words):
            raise UnreadableInput(f"the hemisphere “{reference}” is neither {' nor '.join(words)}")
    if not latitude or not longitude:
        raise UnreadableInput(f"there is no {'longitude' if latitude else 'latitude'}")
    north = parse_degrees(_with_decimal_point(latitude), hemispheres="NS", reference=references[0])
    east = parse_degrees(_with_decimal_point(longitude), hemispheres="EW", reference=references[1])
    if abs(north) > 90:
        raise UnreadableInput(f"the latitude “{latitude}” is beyond 90°; latitude and longitude may be swapped")
    if abs(east) > 360:
        raise UnreadableInput(f"the longitude “{longitude}” is beyond 360°")
    return position_or_none(north, east)


def split_pair(text: str) -> tuple[str, str]:
    """The latitude and longitude of `51.5, -0.12`, `51,5; -0,12` or `51°30'N 0°7'W`."""
    for separator in (";", r",\s+", ",", r"(?<=[NSns])\s+", r"\s+"):
        parts = re.split(separator, text.strip("()[] "))
        if len(parts) == 2:
            return parts[0].strip(), parts[1].strip()
    raise UnreadableInput(f"“{text}” is not a latitude and a longitude, such as 51.5,-0.12")


def _with_decimal_point(text: str) -> str:
    return text.replace(",", ".") if text.count(",") == 1 and "." not in text else text


def signed(degrees: float, hemisphere: str) -> float:
    """South and west are negative, whether or not the number already says so."""
    return -abs(degrees) if hemisphere.strip()[:1].upper() in ("S", "W") else degrees


def position_or_none(latitude: float, longitude: float) -> Position | None:
    """Devices with no fix write 0, 0, or NaN, or numbers that are off the globe."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 360) or latitude == longitude == 0:
        return None
    return Position(latitude, wrap_longitude(longitude))


def heading_or_none(degrees: float) -> float | None:
    # The second remainder catches a tiny negative angle, which rounds to 360.
    return degrees % 360 % 360 if math.isfinite(degrees) and abs(degrees) <= 360 else None


def number_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, ArithmeticError):
        return math.nan
