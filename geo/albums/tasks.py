"""The background work on a kept album: locate each new photo, then match it with the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import reduce
from itertools import permutations
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from geo.albums.files import ALBUMS, derived_path, files_of, original_path
from geo.albums.keeping import changing, forget_photo, jobs_of, queue_album
from geo.albums.studying import find_links, study
from geo.albums.twins import Pair, pair_of
from geo.models import AlbumPhoto
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.engine.previews import THUMBNAIL_SIDE, encode_preview
from search.formats.decode import decode, encode_jpeg, read_photo_bytes
from search.formats.files import is_raw_name
from search.formats.folders import sidecars_beside
from search.formats.metadata import Metadata
from search.formats.sidecars import read_sidecars
from search.jobs import Batches, Step
from search.models import Job, Revision
from search.vision.features.description import Description

State = AlbumPhoto.State

_MOST_NAMESAKES = 8  # each two of them are opened and compared
_GAVE_UP = "The server could not work on this photo. Remove it, and add it again."


def _photos(job: Job) -> QuerySet[AlbumPhoto]:
    return AlbumPhoto.objects.filter(album_id=job.params["album"]).order_by("pk")


def _plan(job: Job, progress: Progress) -> Iterator[tuple[str, int]]:
    """Curators can read about jobs, so items do not carry the photos' names."""
    _pair_raw_files(job)
    _photos(job).filter(state=State.WAITING).update(state=State.LOCATING)
    for photo_id in _photos(job).filter(Q(state=State.LOCATING) | Q(searched=None)).values_list("pk", flat=True):
        yield "A photo of an album", photo_id


def _pair_raw_files(job: Job) -> None:
    """Of a RAW file and its JPEG only one is located: the one that came first, or else the JPEG."""
    namesakes = defaultdict(list)
    for photo in _photos(job).defer("links"):
        namesakes[photo.directory, original_path(photo).stem.lower()].append(photo)
    for raw, jpeg in (two for group in namesakes.values() for two in permutations(group[:_MOST_NAMESAKES], 2)):
        if not is_raw_name(raw.name) or is_raw_name(jpeg.name) or State.WAITING not in (raw.state, jpeg.state):
            continue
        if pair := pair_of(original_path(raw), original_path(jpeg)):
            order = (jpeg.pk, raw.pk) if raw.state in (State.WAITING, State.FAILED) else (raw.pk, jpeg.pk)
            with suppress(Http404, AlbumPhoto.DoesNotExist), changing(raw.album_id) as album:
                kept, twin = (album.photos.get(pk=key) for key in order)
                kept.twins += _as_twins(twin, pair)
                kept.save(update_fields=["twins"])
                forget_photo(album, twin)


def _as_twins(photo: AlbumPhoto, pair: Pair) -> list[dict[str, Any]]:
    said = {path: _where_and_when(metadata) for path, metadata in pair.embedded.items()}
    return [
        asdict(replace(file, embedded=said.get(file.path(photo.album_id), file.embedded))) for file in files_of(photo)
    ]


def _locate(job: Job, photo_id: int) -> Callable[[], None] | None:
    if (photo := _photos(job).filter(pk=photo_id).first()) is None:
        return None
    searched = Revision.current()
    try:
        decoded = decode(read_photo_bytes(original_path(photo)))
    except UnreadableInput as error:
        if photo.searched is None:  # it was read before, and keeps what was found then
            return _saver(photo, {}, searched=searched)
        return _saver(photo, {}, state=State.FAILED, error=str(error))
    found = study(decoded, public_only=photo.public_only)
    derived = {
        "preview": encode_preview(decoded.pixels),
        "thumbnail": encode_jpeg(decoded.pixels, max_side=THUMBNAIL_SIDE),
        "features": found.description.to_bytes(),
    }
    photo.embedded = _where_and_when(decoded.metadata)
    return _saver(
        photo,
        derived,
        state=State.MATCHING,
        embedded=photo.embedded,
        metadata=_with_sidecars(photo),
        seen=found.seen and found.seen.to_json(),
        searched=searched,
        landmark=found.landmark,
        wikipedia=found.wikipedia,
    )


def _saver(photo: AlbumPhoto, derived: dict[str, bytes], **fields: Any) -> Callable[[], None]:
    def save() -> None:
        """Under the album's lock, so that nothing is written for an album or a photo that has just been deleted."""
        with suppress(Http404), changing(photo.album_id):
            if AlbumPhoto.objects.filter(pk=photo.pk).update(**fields):
                for kind, data in derived.items():
                    ALBUMS.write(derived_path(photo, kind), [data])

    return save


def _with_sidecars(photo: AlbumPhoto) -> dict[str, Any]:
    """A sidecar that cannot be read is passed over without a line in the log, which would name a visitor's file."""
    files = files_of(photo)
    sidecars = [path for file in files for path in sidecars_beside(file.path(photo.album_id))]
    notes = read_sidecars(sidecars, on_problem=lambda cause: None)
    return _where_and_when(notes.over(reduce(Metadata.over, (Metadata.from_json(file.embedded) for file in files))))


def _where_and_when(metadata: Metadata) -> dict[str, Any]:
    return Metadata(
        position=metadata.position,
        position_source=metadata.position_source,
        position_error_m=metadata.position_error_m,
        position_void=metadata.position_void,
        taken=metadata.taken,
        timing=metadata.timing,
    ).to_json()


def _match(job: Job, progress: Progress) -> None:
    photos = _photos(job)
    # While more are on their way, the job that locates those will match these too.
    located = (
        []
        if photos.filter(state=State.WAITING).exists()
        else list(photos.filter(state__in=[State.MATCHING, State.DONE]))
    )
    new = {photo.pk: photo for photo in located if photo.state == State.MATCHING}
    described = {}
    for photo in located if new else ():
        with suppress(FileNotFoundError):
            described[photo.pk] = Description.from_bytes(derived_path(photo, "features").read_bytes())
    for done, (photo_id, links) in enumerate(find_links(described, new), start=1):
        new[photo_id].links, new[photo_id].state = links, State.DONE
        progress("Matching an album", done, len(new))
    changed = dict(new)
    for photo in located:  # a sidecar may arrive after its photo
        if (metadata := _with_sidecars(photo)) != photo.metadata:
            photo.metadata, changed[photo.pk] = metadata, photo
    with suppress(Http404), changing(UUID(job.params["album"])):
        photos.filter(state=State.LOCATING).update(state=State.FAILED, error=_GAVE_UP)
        AlbumPhoto.objects.bulk_update(changed.values(), ["links", "state", "metadata"], batch_size=100)


def follow_the_collection(job: Job, progress: Progress) -> None:
    """Has photos located again if the collection has changed since. Meanwhile they keep their results."""
    located = AlbumPhoto.objects.filter(state__in=[State.MATCHING, State.DONE], album__expires__gt=timezone.now())
    outdated = located.exclude(searched=Revision.current())
    for album_id in set(outdated.values_list("album_id", flat=True)):
        with suppress(Http404), changing(album_id):
            outdated.filter(album_id=album_id).update(state=State.MATCHING, searched=None)
            queue_album(album_id)


def release_stranded() -> None:
    """A job that failed as a whole must not leave its album looking busy for ever."""
    stranded = AlbumPhoto.objects.exclude(state__in=[State.DONE, State.FAILED])
    for album_id in stranded.values_list("album_id", flat=True).distinct():
        jobs = jobs_of(album_id).unfinished()
        if not jobs.exists():
            with suppress(Http404), changing(album_id):
                if not jobs.exists():  # again, now that no upload can be under way
                    stranded.filter(album_id=album_id, state=State.MATCHING).update(state=State.DONE)
                    stranded.filter(album_id=album_id).update(state=State.FAILED, error=_GAVE_UP)


STEPS: list[Step | Batches] = [Batches("Locating an album", _plan, _locate, size=4), Step("Matching an album", _match)]
