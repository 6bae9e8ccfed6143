"""The steps that follow an album's own, and the one that follows its check."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import Http404

from geo.albums.files import derived_path
from geo.albums.keeping import changing, queue_album
from geo.albums.shots import Method, Placement
from geo.albums.state import trip_of
from geo.guess.guessing import is_ready
from geo.models import Album, AlbumMeaning, AlbumPhoto, AtlasPlace, Itinerary
from geo.trips.proposing import Sighting, propose, unsure_photos
from search.common.progress import Progress
from search.engine.meanings import current_world_model, packed, photo_meaning, unpacked
from search.formats.decode import decode
from search.jobs import Batches, Step
from search.models import Job


def _unplaced(job: Job) -> dict[int, float]:
    if not is_ready() or not (album := Album.objects.filter(pk=job.params["album"]).first()):
        return {}
    return unsure_photos(trip_of(album, album.photos.filter(state=AlbumPhoto.State.DONE)))


def _vectors(job: Job) -> dict[int, Any]:
    kept = AlbumMeaning.objects.filter(photo__album=job.params["album"], model=current_world_model().name)
    return dict(kept.values_list("photo", "vector"))


def _unread(job: Job, progress: Progress) -> list[tuple[str, int]]:
    read = _vectors(job)
    return [("A photo of an album", pk) for pk in _unplaced(job) if pk not in read]


def _read(job: Job, photo_id: int) -> Callable[[], None] | None:
    try:
        photo = AlbumPhoto.objects.get(pk=photo_id)
        meaning = photo_meaning(decode(derived_path(photo, "preview").read_bytes()).pixels)
    except (AlbumPhoto.DoesNotExist, FileNotFoundError):  # it has just been removed
        return None

    def save() -> None:
        if meaning is not None and AlbumPhoto.objects.select_for_update().filter(pk=photo_id).exists():
            AlbumMeaning(photo_id=photo_id, model=current_world_model().name, vector=packed(meaning)).save()

    return save


def _propose(job: Job, progress: Progress) -> None:
    album_id, vectors = UUID(job.params["album"]), _vectors(job)
    plan = Itinerary.objects.filter(album=album_id).first()
    if not (vectors or plan):
        return
    sightings = [Sighting(taken, unpacked([vectors[pk]])[0]) for pk, taken in _unplaced(job).items() if pk in vectors]
    stated = list(AtlasPlace.objects.filter(pk__in=plan.stated if plan else []))
    stops, shares = propose(sightings, stated, plan.struck if plan else [])
    with suppress(Http404), changing(album_id):
        found = {"proposed": stops, "shares": list(shares.items())}
        Itinerary.objects.update_or_create(album_id=album_id, defaults=found)


def _place_again(job: Job, progress: Progress) -> None:
    """The photos that the collection did not recognise are located once more."""
    if "album" not in job.params or not job.counts.get("added"):
        return
    with suppress(Http404), changing(UUID(job.params["album"])) as album:
        done = album.photos.filter(state=AlbumPhoto.State.DONE)
        ids = [photo.pk for photo in done.only("seen", "album") if _may_gain(photo)]
        done.filter(pk__in=ids).update(state=AlbumPhoto.State.WAITING)
        queue_album(album.pk)


def _may_gain(photo: AlbumPhoto) -> bool:
    return not (photo.seen and Placement.from_json(photo.seen).method == Method.RECOGNISED)


PROPOSING: list[Step | Batches] = [Batches("Guessing an album", _unread, _read), Step("Proposing stops", _propose)]
PLACE_AGAIN = Step("Indexing", _place_again)
