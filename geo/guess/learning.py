"""Giving the atlas's places their meanings, the best known first."""

from collections import defaultdict
from typing import NamedTuple

from geo.models import AtlasPlace
from search.engine.meanings import current_world_model, kept_meanings
from search.models import TextMeaning

Kind = AtlasPlace.Kind
KINDS = (Kind.SIGHT, Kind.TOWN, Kind.REGION, Kind.COUNTRY)

MOST_SIGHTS, MOST_TOWNS = 40_000, 4000  # each costs every web process 3 kB, and the rest are hardly known to the model
MOUNTAIN_SHARE = 0.45  # robots have written articles on most mountains
PEOPLE_SCALE = 120  # ranks a city of a million with a sight that has 25 articles


class Row(NamedTuple):
    id: int
    kind: str
    name: str
    category: str
    town: str
    region: str
    country: str
    latitude: float
    longitude: float
    radius_m: float
    fame: int
    population: int
    article: str
    sights_renown: float = 0  # of all that lie in it

    @property
    def text(self) -> str:
        """What the model reads. A sight's bare name does better than its name and town."""
        if self.kind == Kind.SIGHT:
            return self.name
        return f"a photo taken in {self.name}" + ("" if self.kind == Kind.COUNTRY else f", {self.country}")

    @property
    def keys(self) -> tuple[object, ...]:
        """What stands for it, its town, its region and its country, in the order of KINDS."""
        sight = self.id if self.kind == Kind.SIGHT else None
        return sight, (self.town, self.region, self.country), (self.region, self.country), (self.country,)

    @property
    def key(self) -> object:
        return self.keys[KINDS.index(self.kind)]

    @property
    def renown(self) -> float:
        """Fame, on one scale for all kinds."""
        if self.kind == Kind.SIGHT:
            return self.fame * (MOUNTAIN_SHARE if self.category == "mountain" else 1)
        return float(self.fame * self.population**0.25 / PEOPLE_SCALE + self.sights_renown**0.5)


def atlas_rows() -> list[Row]:
    """The best known first."""
    rows = [Row(*values) for values in AtlasPlace.objects.order_by("pk").values_list(*Row._fields[:-1])]
    held: dict[object, float] = defaultdict(float)
    for row in rows:
        if row.kind == Kind.SIGHT:
            renown = row.renown
            for key in row.keys[1:]:
                held[key] += renown
    rows = [row if row.kind == Kind.SIGHT else Row(*row[:-1], held[row.key]) for row in rows]
    return sorted(rows, key=lambda row: -row.renown)


def learn_atlas(limit: int) -> tuple[int, int]:
    """Learn up to `limit` more names. Gives how many are known, and how many are wanted. The model must be ready."""
    room: dict[str, int] = {Kind.SIGHT: MOST_SIGHTS, Kind.TOWN: MOST_TOWNS}
    wanted: dict[str, None] = {}
    for row in atlas_rows():
        room[row.kind] = room.get(row.kind, MOST_SIGHTS) - 1
        if room[row.kind] >= 0:
            wanted[row.text] = None
    known = set(TextMeaning.objects.filter(model=current_world_model().name).values_list("text", flat=True))
    missing = [text for text in wanted if text not in known]
    kept_meanings(missing[:limit])
    return len(wanted) - len(missing[limit:]), len(wanted)
