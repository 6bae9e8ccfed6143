"""What a photo says about when it was taken, and by whose clock."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Self

_TIMES = ("reading", "gps_time", "utc")


@dataclass(frozen=True, kw_only=True)
class Timing:
    reading: datetime | None = None  # the camera's clock; naive unless it states a zone, and +00:00 is one
    edited: bool = False  # a sidecar has changed the reading, so the camera's error is no longer in it
    gps_time: datetime | None = None  # of the last fix, which may be older than the photo
    utc: datetime | None = None  # of the photo itself, from Takeout
    make: str = ""
    model: str = ""
    serial: str = ""

    def over(self, other: "Timing") -> "Timing":
        """These values, with the gaps filled from `other`."""
        merged = Timing(**{name: value or getattr(other, name) for name, value in vars(self).items()})
        ours, theirs = self.reading, other.reading
        if ours is None or theirs is None:
            return merged
        if ours.replace(microsecond=0, tzinfo=None) != theirs.replace(microsecond=0, tzinfo=None):
            return replace(merged, edited=True)
        # An editor that only repeats the reading may add the zone of the computer that it runs on.
        return replace(merged, reading=theirs)

    def to_json(self) -> dict[str, str | bool]:
        return {name: value.isoformat() if name in _TIMES else value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, values: dict[str, str]) -> Self:
        times = {name: datetime.fromisoformat(values[name]) for name in _TIMES if name in values}
        return cls(**values | times)  # type: ignore[arg-type]
