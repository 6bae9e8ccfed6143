"""What is known about one photo of an album, and where it is put."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from search.common.geometry import Position, distance_m
from search.formats.metadata import Metadata
from search.formats.timing import Timing

CONFIDENT_RADIUS_M = 150.0
FIX_RADIUS_M = 15  # of a GPS receiver among buildings, or a pin that a person dropped


class Method(StrEnum):
    CAMERA = "camera"
    FILE = "file"
    HAND = "hand"
    TRACK = "track"
    RECOGNISED = "recognised"
    MATCH = "match"
    TIME = "time"
    GUESS = "guess"


WORDS = {
    Method.CAMERA: "From the camera",
    Method.FILE: "From the file",
    Method.HAND: "Placed by hand",
    Method.TRACK: "From the track",
    Method.RECOGNISED: "Estimate: recognised in the collection",
    Method.MATCH: "Estimate: matches other photos of the album",
    Method.TIME: "Estimate: from neighbours in time",
    Method.GUESS: "Estimate: only resembles photos of this place",
}
_FACTS = (Method.CAMERA, Method.FILE, Method.HAND, Method.TRACK)


@dataclass(frozen=True, kw_only=True)
class Placement:
    position: Position
    radius_m: float
    method: Method
    doubt: str = ""  # why a person should look, however small the radius

    @property
    def source(self) -> str:
        """The method, with every kind of estimate called just that."""
        return self.method.value if self.method in _FACTS and not self.doubt else "estimate"

    @property
    def estimated(self) -> bool:
        return self.source == "estimate"

    @property
    def own(self) -> bool:
        return self.method in (Method.CAMERA, Method.FILE)

    @property
    def confident(self) -> bool:
        return self.radius_m <= CONFIDENT_RADIUS_M and self.method != Method.GUESS and not self.doubt

    def agrees_with(self, other: "Placement") -> bool:
        return bool(distance_m(self.position, other.position) <= self.radius_m + other.radius_m + CONFIDENT_RADIUS_M)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"position": list(self.position)}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        restored: dict[str, Any] = {"position": Position(*values["position"]), "method": Method(values["method"])}
        return cls(**values | restored)


def placed_at(position: Position, radius_m: float, method: Method) -> Placement:
    """With no more digits than mean anything."""
    rounded = Position(round(float(position.latitude), 7), round(float(position.longitude), 7))
    return Placement(position=rounded, radius_m=round(float(radius_m)), method=method)


Placements = dict[int, Placement]


@dataclass(frozen=True, kw_only=True)
class Shot:
    name: str
    timing: Timing = field(default_factory=Timing)
    own: Placement | None = None  # what the photo or its sidecar says
    void: Placement | None = None  # the same, if its receiver says that it had no fix
    seen: Placement | None = None  # what its pixels alone say
    landmark: str = ""
    wikipedia: str = ""
    links: dict[int, int] = field(default_factory=dict)  # the id of each photo that it matches, and their inliers
    chosen: Placement | None = None  # what a person accepted, or placed by hand
    pinned: bool = False  # the choice stands whatever the album gives now
    rejected: bool = False
    error: str = ""

    @property
    def taken(self) -> datetime | None:
        """By the camera's clock, with a zone only if it states one."""
        return self.timing.reading or self.timing.utc

    @property
    def taken_text(self) -> str | None:
        return self.taken.isoformat(timespec="seconds") if self.taken else None


def shot_from(metadata: Metadata, **more: Any) -> Shot:
    own = None
    if metadata.position:
        radius_m = max(FIX_RADIUS_M, round(metadata.position_error_m or 0))
        own = Placement(position=metadata.position, radius_m=radius_m, method=Method(metadata.position_source))
    own, void = (None, own) if metadata.position_void else (own, None)
    return Shot(timing=metadata.timing, own=own, void=void, **more)


@dataclass(frozen=True)
class Placed:
    id: int
    shot: Shot
    placement: Placement | None
    reopened: bool = False  # it was accepted, but what that rested on has changed

    @property
    def accepted(self) -> bool:
        """Only such a position is written into a sidecar or a copy."""
        return bool(self.shot.chosen or self.shot.own)

    @property
    def acceptable(self) -> bool:
        """Whether "accept all confident results" takes it."""
        return bool(self.placement and self.placement.confident and not self.accepted)

    @property
    def alternative(self) -> Placement | None:
        """Where its pixels put a photo whose own position is somewhere else."""
        own, seen = self.shot.own, self.shot.seen
        disagree = own and seen and seen.method == Method.RECOGNISED and not own.agrees_with(seen)
        return seen if disagree and not self.shot.chosen else None
