"""Tracks, and the clock offsets that go with them."""

import codecs
import gzip
import json
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

import numpy as np
from numpy.typing import NDArray

from search.common.errors import UnreadableInput
from search.formats.bounded import CutOff
from search.formats.coordinates import PLAIN_SIGNS
from search.formats.files import check_size
from search.formats.fixes import Fixes, read_fit, read_xml
from search.formats.text import tidy

Track = NDArray[np.float64]  # (N, 3): Unix time, latitude and longitude, in order of time

TRACK_SUFFIXES = tuple(kind + packed for kind in (".gpx", ".fit", ".tcx", ".kml") for packed in ("", ".gz"))
MAX_TRACK_BYTES = 30_000_000
MAX_OFFSET_HOURS = 1_000_000  # a camera whose battery ran flat is decades out
_PIECE_BYTES = 2**20
_PADDING = "\0\x1a \t\r\n"
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([-+]?)\s*(\d{1,7})(?:[.,](\d+)|:([0-5]\d)(?::([0-5]\d))?)?\s*h?", re.IGNORECASE)


def read_track(file: IO[bytes], warn: Callable[[str], object] = str) -> Track:
    """Every point that has a time and a fix, from GPX, TCX, KML or FIT, which may be gzipped."""
    check_size(file.seek(0, os.SEEK_END), MAX_TRACK_BYTES)
    fixes, cut_off = Fixes(), False
    with _unpacked(file) as plain:
        if (head := _head(plain)).startswith(b"PK\3\4"):
            raise UnreadableInput("It is a zip or KMZ archive. Unpack it, and add the track that is inside.")
        is_fit = head[8:12] == b".FIT"
        try:
            read_fit(plain, fixes) if is_fit else read_xml(_unpadded_text(plain), fixes)
        except ValueError as error:
            if not (cut_off := isinstance(error, CutOff) and len(fixes.values) > 3):
                kinds = "FIT" if is_fit else "GPX, TCX or KML"
                raise UnreadableInput(f"The track is not valid {kinds} ({tidy(str(error)[:200])}).") from error
    if not fixes.any:
        raise UnreadableInput("The file holds no track. Waypoints and planned routes do not say when you were where.")
    track = join_tracks([np.array(fixes.values).reshape(-1, 3)])
    if len(track) < 2 or track[-1, 0] - track[0, 0] < 1:
        raise UnreadableInput(
            "The track's points have no times, or all the same one, so no photo can be matched to it."
        )
    if cut_off:
        warn(f"The track is cut off. The {len(track):,} points before the cut are used.")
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


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(12)
    file.seek(0)
    return head


@contextmanager
def _unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Unpacked first, so that a file past the limit is refused before any of it is parsed."""
    if not _head(file).startswith(b"\x1f\x8b"):
        yield file
        return
    with tempfile.TemporaryFile() as plain:
        try:
            with suppress(EOFError), gzip.GzipFile(fileobj=file, mode="rb") as packed:  # a cut shows in the contents
                while plain.write(packed.read1(_PIECE_BYTES)):
                    if plain.tell() > MAX_TRACK_BYTES:
                        raise UnreadableInput(f"Unpacked, it is over the limit of {MAX_TRACK_BYTES // 10**6} MB.")
        except (gzip.BadGzipFile, zlib.error) as error:
            raise UnreadableInput(f"The gzip file is damaged ({error}).") from error
        yield plain


def _unpadded_text(file: IO[bytes]) -> Iterator[str]:
    """Only numbers and times are read, which are the same in every code page, so other letters may be lost."""
    unicode_form = json.detect_encoding(_head(file))
    padding = None
    for text in codecs.iterdecode(iter(partial(file.read, _PIECE_BYTES), b""), unicode_form, "ignore"):
        if body := text.rstrip(_PADDING):
            yield body.lstrip(_PADDING) if padding is None else padding + body
            padding = text[len(body) :]
