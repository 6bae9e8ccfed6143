"""An album's life: made, opened by its keys, shared, and deleted."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from geo.albums.files import ALBUMS, DERIVED, derived_path, files_of
from geo.models import Album, AlbumPhoto
from search.common.storage import erase_deleted_rows
from search.formats.folders import sidecars_beside
from search.jobs import enqueue
from search.models.jobs import Job, JobQuerySet

JOB_KIND = "album"
EMPTY_LIFETIME = timedelta(hours=1)
GONE = "There is no such album. It may have expired or been deleted, or its link may have been revoked."


class AlbumRole(StrEnum):
    OWNER = "owner"
    VIEWER = "viewer"


def create_album(title: str, *, by_curator: bool) -> tuple[Album, str]:
    """The album and its key, which is not kept."""
    key = secrets.token_urlsafe(24)
    expires = timezone.now() + EMPTY_LIFETIME
    return Album.objects.create(title=title, by_curator=by_curator, key_digest=_digest(key), expires=expires), key


def open_album(album_id: UUID, *keys: str) -> tuple[Album, AlbumRole]:
    """A wrong key looks just like a missing album, also to a curator."""
    if album := Album.objects.filter(pk=album_id, expires__gt=timezone.now()).first():
        digests = [_digest(key) for key in keys if key]
        for role, wanted in ((AlbumRole.OWNER, album.key_digest), (AlbumRole.VIEWER, _digest(album.share_key))):
            if any(secrets.compare_digest(digest, wanted) for digest in digests):
                return album, role
    raise Http404(GONE)


@contextmanager
def changing(album_id: UUID) -> Iterator[Album]:
    """The album as it is now, locked, and saved afterwards as a new version."""
    with transaction.atomic():
        if not Album.objects.filter(pk=album_id).update(version=F("version") + 1):
            raise Http404(GONE)
        album = Album.objects.get(pk=album_id)
        yield album
        album.save()


def queue_album(album_id: UUID) -> None:
    """Have its waiting photos located and matched."""
    enqueue(JOB_KIND, title="Album", params={"album": str(album_id)})


def jobs_of(album_id: UUID) -> JobQuerySet:
    return Job.objects.filter(kind=JOB_KIND, params={"album": str(album_id)})


def share(album_id: UUID) -> None:
    with changing(album_id) as album:
        album.share_key = album.share_key or secrets.token_urlsafe(24)


def revoke(album_id: UUID) -> None:
    with changing(album_id) as album:
        album.share_key = ""


def remove_photo(photo: AlbumPhoto) -> None:
    with changing(photo.album_id) as album:
        if (current := album.photos.filter(pk=photo.pk).first()) is None:
            return
        files = files_of(current)
        forget_photo(album, current)
        for file in files:
            album.size_bytes -= file.size_bytes
            original = file.path(album.pk)
            original.unlink(missing_ok=True)
            # Its sidecar goes too, unless a namesake in another format may need it.
            if not album.photos.filter(folder=file.folder, name__startswith=f"{original.stem}.").exists():
                for path in sidecars_beside(original):
                    path.unlink(missing_ok=True)
    erase_deleted_rows()


def forget_photo(album: Album, photo: AlbumPhoto) -> None:
    """Its row and all that was made from it, but not its files. Inside `changing`."""
    AlbumPhoto.objects.filter(pk=photo.pk).delete()
    for change in album.history:
        change["before"].pop(str(photo.pk), None)
    for kind in DERIVED:
        derived_path(photo, kind).unlink(missing_ok=True)


def delete_album(album_id: UUID) -> None:
    ALBUMS.discard(pk=album_id)
    jobs_of(album_id).filter(state=Job.State.QUEUED).delete()
    erase_deleted_rows()


def purge_albums() -> None:
    if ALBUMS.purge():
        erase_deleted_rows()
    Job.objects.filter(kind=JOB_KIND, state=Job.State.DONE).delete()  # one for each batch would bury the list of jobs


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
