"""GPX tracks, and the clock offsets that go with them."""

import codecs
import json
import os
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import IO

import numpy as np
from numpy.typing import NDArray

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.bounded import scan_xml
from search.formats.coordinates import PLAIN_SIGNS, position_or_none
from search.formats.files import check_size
from search.formats.text import tidy

Track = NDArray[np.float64]  # (N, 3): Unix time, latitude and longitude, in order of time

MAX_TRACK_BYTES = 30_000_000
MAX_OFFSET_HOURS = 1_000_000  # a camera whose battery ran flat is decades out
_PIECE_BYTES = 2**20
_PADDING = "\0\x1a \t\r\n"
_POINT = ["trk", "trkseg", "trkpt"]
_TIME = [*_POINT, "time"]
_LONE_DIGIT = re.compile(r"(?<![\d.])\d(?!\d)")
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([-+]?)\s*(\d{1,7})(?:[.,](\d+)|:([0-5]\d)(?::([0-5]\d))?)?\s*h?", re.IGNORECASE)


def read_track(file: IO[bytes]) -> Track:
    """Every point of every track that has a time and a fix. GPX times are UTC unless they say otherwise."""
    check_size(file.seek(0, os.SEEK_END), MAX_TRACK_BYTES)
    file.seek(0)
    points = _Points()
    try:
        scan_xml(_unpadded_text(file), on_start=points.start, on_text=points.add_text)
        points.keep_last()
    except ValueError as error:
        raise UnreadableInput(f"The track is not valid GPX ({tidy(str(error)[:200])}).") from error
    if not points.any:
        raise UnreadableInput(
            "The file holds no GPX track. Waypoints and planned routes do not say when you were where."
        )
    track = join_tracks([np.array(points.fixes).reshape(-1, 3)])
    if len(track) < 2 or track[-1, 0] - track[0, 0] < 1:
        raise UnreadableInput(
            "The track's points have no times, or all the same one, so no photo can be matched to it."
        )
    return track


def join_tracks(tracks: list[Track]) -> Track:
    """Of points with the same time, the first is kept."""
    points = np.concatenate(tracks)
    return points[np.unique(points[:, 0], return_index=True)[1]]


def parse_offset(text: str) -> int:
    """Seconds from `+2`, `-3.5`, `+05:30`, `0:03:20` or `UTC+2`. A bare number is hours."""
    spelling = text.strip().translate(PLAIN_SIGNS)
    spelling = re.sub(r"^([-+][01]\d)([0-5]\d)$", r"\1:\2", spelling)  # +0200
    if (found := _OFFSET.fullmatch(spelling)) is None or int(found[2]) > MAX_OFFSET_HOURS:
        raise UnreadableInput(f"“{tidy(text)}” is not a clock offset; write it like +2:00 or -0:03:20.")
    sign, hours, fraction, minutes, seconds = found.groups("0")
    length = float(f"{hours}.{fraction}") * 3600 + int(minutes) * 60 + int(seconds)
    return round(-length if sign == "-" else length)


def format_offset(offset_s: int) -> str:
    minutes, seconds = divmod(abs(offset_s), 60)
    return f"{'-' if offset_s < 0 else '+'}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")


class _Points:
    def __init__(self) -> None:
        self.any = False
        self.fixes = array("d")  # time, latitude, longitude, time, ...
        self._position: Position | None = None
        self._time = ""

    def start(self, path: list[str], attributes: dict[str, str]) -> None:
        if path[1:] == _POINT:
            self.keep_last()
            if not attributes.keys() >= {"lat", "lon"}:
                raise UnreadableInput("a point has no lat or no lon")
            self.any, self._time = True, ""
            self._position = position_or_none(float(attributes["lat"]), float(attributes["lon"]))

    def add_text(self, path: list[str], text: str) -> None:
        if path[1:] == _TIME:
            self._time = (self._time + text).lstrip()[:64]

    def keep_last(self) -> None:
        if self._position and ":" in self._time:
            with suppress(ValueError, OverflowError):  # like a point with no time
                moment = datetime.fromisoformat(_LONE_DIGIT.sub(r"0\g<0>", self._time.strip().replace("−", "-")))
                self.fixes.extend((moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), *self._position))


def _unpadded_text(file: IO[bytes]) -> Iterator[str]:
    """Only numbers and times are read, which are the same in every code page, so other letters may be lost."""
    unicode_form = json.detect_encoding(file.read(4))
    file.seek(0)
    padding = None
    for text in codecs.iterdecode(iter(partial(file.read, _PIECE_BYTES), b""), unicode_form, "ignore"):
        if body := text.rstrip(_PADDING):
            yield body.lstrip(_PADDING) if padding is None else padding + body
            padding = text[len(body) :]
