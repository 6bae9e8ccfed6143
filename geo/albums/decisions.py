"""What the owner of a kept album decides about its photos. Each decision can be undone."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.http import Http404

from geo.albums.clocks import offset_devices
from geo.albums.devices import moment_of
from geo.albums.keeping import changing
from geo.albums.placing import Trip
from geo.albums.shots import FIX_RADIUS_M, Method, Placed, placed_at
from geo.albums.state import trip_of
from geo.models import Album, AlbumPhoto
from search.common.errors import UnreadableInput
from search.common.geometry import Position

UNDO_STEPS = 100

Decision = dict[str, Any] | None


class Action(StrEnum):
    ACCEPT = "accept"
    PLACE = "place"
    REJECT = "reject"
    RESET = "reset"


_WORDS = {Action.ACCEPT: "accepting", Action.PLACE: "placing", Action.REJECT: "rejecting", Action.RESET: "resetting"}


def accept_confident(album_id: UUID) -> None:
    """Never a photo with a position of its own, or one that has been decided."""
    with changing(album_id) as album:
        photos = trip_of(album, album.photos.all()).photos
        wanted: dict[int, Decision] = {
            each.id: each.placement.to_json() for each in photos if each.placement and each.acceptable
        }
        _decide(album, wanted, f"accepting {len(wanted):,} result{'s' * (len(wanted) != 1)}")


def decide(
    album_id: UUID,
    photo_id: int,
    action: Action,
    *,
    position: Position | None = None,
    radius_m: float = 0,
    replace_own: bool = False,
) -> None:
    with changing(album_id) as album:
        photo = _photo(trip_of(album, album.photos.all()), photo_id)
        if photo.shot.own and action in (Action.ACCEPT, Action.PLACE) and not replace_own:
            raise UnreadableInput("This photo has a position of its own. Set replace_own to replace it.")
        _decide(album, {photo_id: _decision(photo, action, position, radius_m)}, f"{_WORDS[action]} {photo.shot.name}")


def undo(album_id: UUID) -> None:
    with changing(album_id) as album:
        if not album.history:
            raise UnreadableInput("There is nothing to undo.")
        change = album.history.pop()
        _write({int(key): decision for key, decision in change["before"].items()})
        if "clocks" in change:
            album.clock_offset_s, album.corrections = change["clocks"]


def set_details(album_id: UUID, **details: Any) -> None:
    """`title`, `clock_offset_s` or both. An offset takes the place of what was said about single devices."""
    with changing(album_id) as album:
        album.title = details.get("title", album.title)
        if "clock_offset_s" in details:
            _set_clocks(album, details["clock_offset_s"], {})


def correct_clock(album_id: UUID, photo_id: int, really: datetime | None) -> None:
    """Sets the clock of the photo's device by when it was really taken. None has that worked out again.

    A naive time is the local time of the photo's place.
    """
    with changing(album_id) as album:
        trip = trip_of(album, album.photos.all())
        photo = _photo(trip, photo_id)
        device = next((clock.device for clock in trip.clocks if photo_id in clock.device.photos), None)
        if device is None or (reading := moment_of(photo.shot.timing)) is None:
            raise UnreadableInput("This photo does not say when it was taken, so it cannot set a clock.")
        offset_s = album.clock_offset_s
        corrections = {key: said for key, said in album.corrections.items() if key != device.key}
        if really:
            really = really.replace(tzinfo=really.tzinfo or trip.zone_of(photo))
            corrections[device.key] = {
                "reading": reading.replace(microsecond=0).isoformat(),
                "really": really.isoformat(),
            }
        elif device in offset_devices([clock.device for clock in trip.clocks]):
            offset_s = None
        _set_clocks(album, offset_s, corrections)


def _set_clocks(album: Album, offset_s: int | None, corrections: dict[str, dict[str, str]]) -> None:
    if (before := [album.clock_offset_s, album.corrections]) != [offset_s, corrections]:
        _remember(album, "setting the clock", before={}, clocks=before)
        album.clock_offset_s, album.corrections = offset_s, corrections


def _photo(trip: Trip, photo_id: int) -> Placed:
    photo = next((each for each in trip.photos if each.id == photo_id), None)
    if photo is None or photo.shot.error:
        raise Http404("The album has no such photo, or it has not been read.")
    return photo


def _remember(album: Album, what: str, **earlier: Any) -> None:
    album.history = [*album.history, {"what": what, **earlier}][-UNDO_STEPS:]


def _decision(photo: Placed, action: Action, position: Position | None, radius_m: float) -> Decision:
    if action == Action.RESET:
        return None
    if action == Action.REJECT:
        if photo.shot.own:
            raise UnreadableInput("A photo's own position cannot be rejected. Move the photo, or remove it.")
        return {}
    if action == Action.PLACE:
        if position is None:
            raise UnreadableInput("Placing a photo needs a latitude and a longitude.")
        return placed_at(position, max(radius_m, FIX_RADIUS_M), Method.HAND).to_json()
    if (offer := photo.shot.chosen or (photo.alternative if photo.shot.own else photo.placement)) is None:
        raise UnreadableInput("This photo has no result to accept.")
    return offer.to_json()


def _decide(album: Album, decisions: dict[int, Decision], what: str) -> None:
    now = album.photos.filter(pk__in=decisions).values_list("pk", "decision")
    if before := {str(key): old for key, old in now if old != decisions[key]}:
        _remember(album, what, before=before)
        _write(decisions)


def _write(decisions: dict[int, Decision]) -> None:
    rows = [AlbumPhoto(pk=key, decision=decision) for key, decision in decisions.items() if decision is not None]
    AlbumPhoto.objects.bulk_update(rows, ["decision"], batch_size=250)
    AlbumPhoto.objects.filter(pk__in=[key for key, decision in decisions.items() if decision is None]).update(
        decision=None
    )
