"""Finding a place by its name, to put a photo there: the collection's landmarks, the gazetteer, then the atlas."""

from typing import NamedTuple

from django.db.models.functions import Length

from geo.landmarks.browsing import find_landmarks
from geo.landmarks.labels import current_name
from geo.models import Place
from geo.places.atlas.finding import MOST_FOUND, find_places
from geo.places.gazetteer.entries import Entry
from geo.places.naming.references import LandmarkName
from geo.places.naming.subjects import Nature, gather
from search.common.geometry import Position, distance_m
from search.formats.text import tidy
from search.models import Photo

SIGHT_M, TOWN_M = 150, 3000
SAME_PLACE_M = 500
MOST_READ = 200


class Spot(NamedTuple):
    name: str  # as it is listed
    kind: str
    position: Position
    radius_m: float
    landmark: LandmarkName | None  # none for a place so large that its middle is no photo's position


def find_spots(text: str) -> list[Spot]:
    spots: list[Spot] = []
    for spot in (*_landmarks(text), *_entries(tidy(text)), *_in_atlas(text)):
        twins = (other for other in spots if spot.name.startswith(other.name))
        if all(distance_m(spot.position, other.position) > SAME_PLACE_M for other in twins):
            spots.append(spot)
    return spots[:MOST_FOUND]


def _landmarks(text: str) -> list[Spot]:
    return [
        Spot(named.name, "landmark", position, SIGHT_M, current_name(named.landmark))
        for named in find_landmarks(text=text, public_only=False)[:MOST_FOUND]
        if named.name and (position := named.landmark.position)
    ]


def _entries(text: str) -> list[Spot]:
    """Those nearest to the newest photo with a position come first, as an archive's places lie together."""
    fields = [name for name in Entry._fields if name != "distance_m"]
    rows = Place.objects.filter(title__istartswith=text).order_by(Length("title"), "pk").values_list(*fields)
    entries = [Entry(*row) for row in rows[:MOST_READ]]
    newest = Photo.objects.exclude(latitude=None).order_by("pk").last()
    if home := newest and newest.position:
        entries.sort(key=lambda entry: float(distance_m(home, entry[1:3])))
    return [_spot(entry) for entry in entries[: MOST_FOUND // 2]]


def _spot(entry: Entry) -> Spot:
    position = Position(entry.latitude, entry.longitude)
    for subject in gather([entry], language=entry.wiki):
        if subject.nature is Nature.SIGHT:
            named = LandmarkName(
                name=subject.name.text, wikipedia=entry.wikipedia_url, geonames_id=entry.geonames_id or None
            )
            return Spot(entry.title, "sight", position, SIGHT_M, named)
    return Spot(entry.title, "area", position, TOWN_M, None)


def _in_atlas(text: str) -> list[Spot]:
    names = {"sight": lambda place: LandmarkName(name=place.name), "point": lambda place: LandmarkName(name="")}
    return [
        Spot(place.label, place.kind, *place.area, names[place.kind](place) if place.kind in names else None)
        for place in find_places(text)
    ]
