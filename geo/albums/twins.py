"""One shot may be several files: a RAW file and its JPEG, or the same bytes in two folders. All get its position."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from geo.albums.shots import Placed
from search.common.errors import UnreadableInput
from search.formats.decode import decode, read_photo_bytes
from search.formats.metadata import Metadata
from search.formats.raw import raw_pairs

_SAME_MOMENT_S = 2
_GLANCE_PX = 32


@dataclass(frozen=True)
class PlacedFile:
    photo: Placed  # under this file's name
    original: Path
    behind: bool = False  # the shot has a position of its own, but not in this file


@dataclass(frozen=True)
class Pair:
    raw: Path
    jpeg: Path
    embedded: dict[Path, Metadata]  # of both


def pairs_among(paths: Iterable[Path]) -> list[Pair]:
    pairs = (pair_of(Path(raw), Path(jpeg)) for raw, jpeg in raw_pairs(map(str, paths)).items())
    return list(filter(None, pairs))


def pair_of(raw: Path, jpeg: Path) -> Pair | None:
    """Counters repeat, so namesakes are one shot only if their times agree. With no times, they must lie together."""
    if (developed := embedded_in(jpeg)) is None:
        return None
    undeveloped = embedded_in(raw) or Metadata()
    if (one := developed.timing.reading) and (other := undeveloped.timing.reading):
        same = abs(one.replace(tzinfo=None) - other.replace(tzinfo=None)).total_seconds() <= _SAME_MOMENT_S
    else:
        same = raw.parent == jpeg.parent
    return Pair(raw, jpeg, {raw: undeveloped, jpeg: developed}) if same else None


def embedded_in(path: Path) -> Metadata | None:
    with suppress(UnreadableInput):
        return decode(read_photo_bytes(path), max_side=_GLANCE_PX).metadata
    return None
