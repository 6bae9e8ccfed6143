"""What a file, a sidecar or a CSV row says about a photo."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

from search.geometry import Position


@dataclass(frozen=True, kw_only=True)
class Metadata:
    position: Position | None = None
    position_source: Literal["camera", "file", ""] = ""  # EXIF GPS; XMP, a sidecar or a CSV; no position
    heading: float | None = None  # degrees clockwise from north, from 0 up to 360
    taken: datetime | None = None  # always aware; a time without a zone is taken as UTC
    title: str = ""
    tags: tuple[str, ...] = ()
    author: str = ""
    licence: str = ""
    source: str = ""
    extra: dict[str, str] = field(default_factory=dict)

    def over(self, other: "Metadata") -> "Metadata":
        """These values, with the gaps filled from `other`."""
        placed = self if self.position is not None else other
        return Metadata(
            position=placed.position,
            position_source=placed.position_source,
            heading=self.heading if self.heading is not None else other.heading,
            taken=self.taken or other.taken,
            title=self.title or other.title,
            tags=self.tags or other.tags,
            author=self.author or other.author,
            licence=self.licence or other.licence,
            source=self.source or other.source,
            extra=other.extra | self.extra,
        )

    def to_json(self) -> dict[str, Any]:
        """The values that are set, as plain JSON types."""
        values = asdict(self) | {
            "position": list(self.position) if self.position else None,
            "taken": self.taken.isoformat() if self.taken else None,
            "tags": list(self.tags),
        }
        return {name: value for name, value in values.items() if value not in (None, "", [], {})}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        restored = {
            "position": Position(*values["position"]) if "position" in values else None,
            "taken": datetime.fromisoformat(values["taken"]) if "taken" in values else None,
            "tags": tuple(values.get("tags", ())),
        }
        return cls(**values | restored)
