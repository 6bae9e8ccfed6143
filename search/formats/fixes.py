"""The timed positions in GPX, TCX, KML and FIT files, read as they stream by.

The libraries for the three XML formats build a whole tree first, which a stranger's file could make any size.
"""

import math
import re
import struct
from array import array
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO

from search.common.errors import UnreadableInput
from search.formats.bounded import CutOff, scan_xml
from search.formats.coordinates import position_or_none

MAX_FIT_VALUES = 2_000_000  # a day and a half of a sports watch that records every second

_LONE_DIGIT = re.compile(r"(?<![\d.])\d(?!\d)")
_LONGEST_VALUE = 128
_FIT_EPOCH = 631_065_600  # the last day of 1989
_FIT_FIRST_DATE = 0x10000000  # smaller times count from when the device was switched on
_SEMICIRCLE = 180 / 2**31


class Fixes:
    def __init__(self) -> None:
        self.any = False  # whether there was a point at all, with or without a time
        self.values = array("d")  # Unix time, latitude, longitude, Unix time, ...

    def add(self, time: float, latitude: float, longitude: float) -> None:
        self.any = True
        if not math.isnan(time) and (position := position_or_none(latitude, longitude)):
            self.values.extend((time, *position))


def read_fit(file: IO[bytes], fixes: Fixes) -> None:
    """Raises ValueError, or CutOff with the points so far in `fixes`."""
    import fitdecode

    values = 0
    options = {"check_crc": fitdecode.CrcCheck.DISABLED, "error_handling": fitdecode.ErrorHandling.IGNORE}
    try:
        for frame in fitdecode.FitReader(file, processor=None, **options):
            values += 4 + len(getattr(frame, "fields", None) or getattr(frame, "all_field_defs", None) or ())
            if values > MAX_FIT_VALUES:
                raise UnreadableInput(f"it holds more than {MAX_FIT_VALUES:,} values")
            if isinstance(frame, fitdecode.FitDataMessage) and frame.name == "record":
                found = {field.name: field.raw_value for field in frame.fields if isinstance(field.raw_value, int)}
                time, north, east = (found.get(key, math.nan) for key in ("timestamp", "position_lat", "position_long"))
                time = time + _FIT_EPOCH if time >= _FIT_FIRST_DATE else math.nan
                fixes.add(time, north * _SEMICIRCLE, east * _SEMICIRCLE)
    except fitdecode.FitEOFError as error:
        raise CutOff("it ends too soon") from error
    except fitdecode.FitHeaderError as error:
        if not fixes.any:  # otherwise it is only padding after the end
            raise UnreadableInput(str(error)) from error
    except (fitdecode.FitError, AssertionError, AttributeError, LookupError, TypeError, struct.error) as error:
        raise UnreadableInput(str(error) or "a record is damaged") from error


def read_xml(pieces: Iterable[str], fixes: Fixes) -> None:
    """Raises as `read_fit` does."""
    reader = _XmlReader(fixes)
    try:
        scan_xml(pieces, on_start=reader.start, on_text=reader.add_text, on_end=reader.end)
    finally:
        reader.pair_up()


class _XmlReader:
    """A value counts only once its element has closed, since half a time or half a number reads as another."""

    def __init__(self, fixes: Fixes) -> None:
        self._fixes, self._text = fixes, ""
        self._time = self._latitude = self._longitude = math.nan
        # A KML track lists its times and its positions apart.
        self._times, self._latitudes, self._longitudes = array("d"), array("d"), array("d")

    def start(self, path: list[str], attributes: dict[str, str]) -> None:
        self._text = ""
        if path[-1] in ("trkpt", "Trackpoint", "Placemark"):
            self._time = math.nan
            self._latitude, self._longitude = _degrees(attributes.get("lat", "")), _degrees(attributes.get("lon", ""))

    def add_text(self, path: list[str], text: str) -> None:
        self._text = (self._text + text).lstrip()[:_LONGEST_VALUE]

    def end(self, path: list[str]) -> None:
        match path[-2:]:
            case ["trkpt", "time"] | ["Trackpoint", "Time"]:
                self._time = _unix_time(self._text)
            case ["TimeStamp", "when"] if path[-3:-2] == ["Placemark"]:
                self._time = _unix_time(self._text)
            case ["Position", "LatitudeDegrees"]:
                self._latitude = _degrees(self._text)
            case ["Position", "LongitudeDegrees"]:
                self._longitude = _degrees(self._text)
            case ["Point", "coordinates"]:
                self._longitude, self._latitude = _pair(self._text)
            case ["Track", "when"]:
                self._times.append(_unix_time(self._text))
            case ["Track", "coord"]:
                longitude, latitude = _pair(self._text)
                self._latitudes.append(latitude)
                self._longitudes.append(longitude)
            case [_, "Track"]:
                if self._times and len(self._times) != len(self._latitudes):
                    raise UnreadableInput(f"it has {len(self._times):,} times for {len(self._latitudes):,} positions")
                self.pair_up()
            case [_, "trkpt" | "Trackpoint" | "Placemark"]:
                self._fixes.add(self._time, self._latitude, self._longitude)

    def pair_up(self) -> None:
        for fix in zip(self._times, self._latitudes, self._longitudes, strict=False):
            self._fixes.add(*fix)
        del self._times[:], self._latitudes[:], self._longitudes[:]


def _degrees(text: str) -> float:
    return float(text.strip().replace("−", "-") or "nan")


def _pair(text: str) -> tuple[float, float]:
    first, second, *_ = *text.replace(",", " ").split(), "", ""
    return _degrees(first), _degrees(second)


def _unix_time(text: str) -> float:
    """UTC unless it says otherwise. NaN if it is no time."""
    if ":" in text:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(_LONE_DIGIT.sub(r"0\g<0>", text.strip().replace("−", "-")))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return math.nan
