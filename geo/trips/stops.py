"""An album's stops: listing them, correcting them, and having them checked."""

from typing import NamedTuple
from uuid import UUID

from geo.albums.keeping import changing, jobs_of, queue_album
from geo.guess.guessing import is_ready
from geo.models import AtlasPlace, Itinerary
from geo.trips.proposing import MOST_STOPS
from geo.world.checks import latest_check, start_check
from search.common.errors import UnreadableInput
from search.models import Job


class Stop(NamedTuple):
    place: AtlasPlace
    photos: int
    stated: bool


class Stops(NamedTuple):
    available: bool
    stops: list[Stop]
    working: bool
    checkable: bool
    check: Job | None


def stops_of(album_id: UUID) -> Stops:
    working = jobs_of(album_id).unfinished().exists()  # read first, so that what follows is no older
    plan = _itinerary(album_id)
    photos = {place_id: count for place_id, count in plan.proposed if place_id not in plan.struck}
    ids = list(dict.fromkeys([*photos, *plan.stated]))
    places = AtlasPlace.objects.in_bulk(ids)
    stops = [Stop(places[pk], photos.get(pk, 0), pk in plan.stated) for pk in ids]
    return Stops(is_ready(), stops, working, bool(plan.shares), latest_check(_about(album_id)))


def add_stop(album_id: UUID, place: AtlasPlace) -> None:
    with changing(album_id):
        plan = _itinerary(album_id)
        if len(plan.stated) >= MOST_STOPS:
            raise UnreadableInput(f"An album can have {MOST_STOPS} named stops. Name a country in place of its towns.")
        plan.stated = list(dict.fromkeys([*plan.stated, place.pk]))
        plan.struck = [pk for pk in plan.struck if pk != place.pk]
        plan.save()
        queue_album(album_id)


def remove_stop(album_id: UUID, place: AtlasPlace) -> None:
    with changing(album_id):
        plan = _itinerary(album_id)
        if place.pk in dict(plan.proposed):
            plan.struck = list(dict.fromkeys([*plan.struck, place.pk]))
        plan.stated = [pk for pk in plan.stated if pk != place.pk]
        plan.save()
        queue_album(album_id)


def check_stops(album_id: UUID, *, curator: bool, address: str = "") -> Job:
    if jobs_of(album_id).unfinished().exists():  # Wikimedia must not be told of a stop that was just taken off
        raise UnreadableInput("The stops are still being worked out. Try again in a moment.")
    shares = dict(_itinerary(album_id).shares)
    return start_check(shares, about=_about(album_id), curator=curator, address=address, album=str(album_id))


def _itinerary(album_id: UUID) -> Itinerary:
    return Itinerary.objects.filter(album=album_id).first() or Itinerary(album_id=album_id)


def _about(album_id: UUID) -> str:
    return f"album {album_id}"
