"""What is known about one photo of an album, and where it is put."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from search.common.geometry import Position, distance_m
from search.formats.metadata import Metadata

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


def own_placement(metadata: Metadata) -> Placement | None:
    if metadata.position is None:
        return None
    return Placement(position=metadata.position, radius_m=FIX_RADIUS_M, method=Method(metadata.position_source))


@dataclass(frozen=True, kw_only=True)
class Shot:
    name: str
    taken: datetime | None = None
    own: Placement | None = None  # what the photo or its sidecar says
    seen: Placement | None = None  # what its pixels alone say
    landmark: str = ""
    wikipedia: str = ""
    links: dict[int, int] = field(default_factory=dict)  # the id of each photo that it matches, and their inliers
    chosen: Placement | None = None  # what a person accepted, or placed by hand
    rejected: bool = False
    error: str = ""

    @property
    def taken_text(self) -> str | None:
        """A time that came without a zone is held as UTC, which must not be passed on as a fact."""
        if self.taken is None:
            return None
        return (self.taken if self.taken.utcoffset() else self.taken.replace(tzinfo=None)).isoformat()


@dataclass(frozen=True)
class Placed:
    id: int
    shot: Shot
    placement: Placement | None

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
