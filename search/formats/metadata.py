"""What a file, a sidecar or a CSV row says about a photo."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self

from search.common.geometry import Position, distance_m
from search.formats.coordinates import number_or_nan, position_or_none
from search.formats.dates import Dating
from search.formats.times import in_utc_unless_stated, stated_when
from search.formats.timing import Timing

# EXIF GPS; XMP, a sidecar or a CSV; three that only a CSV's own column can name; no position
Origin = Literal["camera", "file", "track", "curator", "estimate", ""]
_MARK = re.compile(r"visearch (?P<origin>\w+) at (?P<latitude>-?\d+\.\d+) (?P<longitude>-?\d+\.\d+)")
_GEO_TAG = re.compile(r"geo:(\w+) ?= ?(.*)|geotagged", re.IGNORECASE)
_SAME_M = 3.0


@dataclass(frozen=True, kw_only=True)
class Metadata:
    position: Position | None = None
    position_source: Origin = ""
    position_error_m: float | None = None  # as the receiver states it
    position_void: bool = False  # the receiver says that it had no fix, though some say so of good ones
    heading: float | None = None  # degrees clockwise from north, from 0 up to 360
    taken: datetime | None = None  # always aware; a time without a zone is taken as UTC
    date: Dating | None = None  # as a catalogue gives it, when that is no exact time
    timing: Timing = field(default_factory=Timing)
    title: str = ""
    tags: tuple[str, ...] = ()
    author: str = ""
    licence: str = ""
    source: str = ""
    shelf_mark: str = ""
    place: str = ""  # by name, narrowest first: "High Street, Oxford"
    extra: dict[str, str] = field(default_factory=dict)

    @classmethod
    def dated(cls, texts: Iterable[str], **values: Any) -> Self:
        """With the time or the date that these fields give, earlier ones first."""
        reading, date = stated_when(texts)
        return cls(taken=in_utc_unless_stated(reading), date=date, timing=Timing(reading=reading), **values)

    def over(self, other: "Metadata") -> "Metadata":
        """These values, with the gaps filled from `other`."""
        # A sidecar often repeats the camera's values, less exactly. The original then says more.
        placed = self if self.position and not _same_place(self.position, other) else other
        taken = self.taken if self.taken and not _same_clock(self.taken, other.taken) else other.taken
        if self.date and not self.taken and taken and self.date.rules_out(taken.date()):  # the day it was scanned
            taken = None
        return Metadata(
            position=placed.position,
            position_source=placed.position_source,
            position_error_m=placed.position_error_m,
            position_void=placed.position_void,
            heading=self.heading if self.heading is not None else other.heading,
            taken=taken,
            date=self.date or (None if self.taken else other.date),
            timing=self.timing.over(other.timing),
            title=self.title or other.title,
            tags=self.tags or other.tags,
            author=self.author or other.author,
            licence=self.licence or other.licence,
            source=self.source or other.source,
            shelf_mark=self.shelf_mark or other.shelf_mark,
            place=self.place or other.place,
            extra=other.extra | self.extra,
        )

    def with_geo_tags_read(self) -> "Metadata":
        """Flickr and older geotaggers put a position among the keywords: geotagged, geo:lat=48.67, geo:lon=-3.84."""
        found = {tag: _GEO_TAG.fullmatch(tag) for tag in self.tags}
        if not (values := {match[1].lower()[:3]: match[2] for match in found.values() if match and match[1]}):
            return self
        position = position_or_none(*(number_or_nan(values.get(name, "").replace(",", ".")) for name in ("lat", "lon")))
        words = replace(self, tags=tuple(tag for tag in self.tags if not found[tag]))
        return words if self.position or not position else replace(words, position=position, position_source="file")

    def to_json(self) -> dict[str, Any]:
        """The values that are set, as plain JSON types."""
        values = asdict(self) | {
            "position": list(self.position) if self.position else None,
            "taken": self.taken.isoformat() if self.taken else None,
            "date": self.date and self.date.to_json(),
            "timing": self.timing.to_json(),
            "position_void": self.position_void or None,
            "tags": list(self.tags),
        }
        return {name: value for name, value in values.items() if value not in (None, "", [], {})}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        restored: dict[str, Any] = {
            "position": Position(*values["position"]) if "position" in values else None,
            "taken": datetime.fromisoformat(values["taken"]) if "taken" in values else None,
            "date": Dating.from_json(values["date"]) if "date" in values else None,
            "timing": Timing.from_json(values.get("timing", {})),
            "tags": tuple(values.get("tags", ())),
        }
        return cls(**values | restored)


def _same_place(position: Position, other: Metadata) -> bool:
    if other.position is None or other.position_source != "camera":
        return False
    return all(abs(ours - theirs) < 1e-6 for ours, theirs in zip(position, other.position, strict=True))


def _same_clock(zoneless: datetime, other: datetime | None) -> bool:
    return other is not None and zoneless.replace(microsecond=0) == other.replace(microsecond=0, tzinfo=UTC)


def stated_error_m(metres: float) -> float | None:
    return metres if 0 < metres < 2e7 else None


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
