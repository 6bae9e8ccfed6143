"""How a name, an article and a GeoNames entry are given to users."""

from dataclasses import dataclass

from geo.places.gazetteer.entries import Entry
from search.common.geometry import Position


@dataclass(frozen=True, kw_only=True)
class LandmarkName:
    name: str
    wikipedia: str | None = None
    geonames_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A Wikipedia article or a GeoNames entry."""

    name: str
    url: str
    extract: str | None
    position: Position
    distance_m: float  # from the answer's location
    credit: str
    licence: str
    licence_url: str


def reference_to(entry: Entry) -> Reference:
    licence = "by-sa" if entry.wiki else "by"
    return Reference(
        name=entry.title,
        url=entry.wikipedia_url or entry.geonames_url or "",
        extract=entry.extract or None,
        position=Position(entry.latitude, entry.longitude),
        distance_m=round(entry.distance_m),
        credit="Wikipedia" if entry.wiki else "GeoNames",
        licence=f"CC {licence.upper()} 4.0",
        licence_url=f"https://creativecommons.org/licenses/{licence}/4.0/",
    )
