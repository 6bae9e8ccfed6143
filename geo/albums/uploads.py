"""Taking photos, sidecars and tracks into a kept album, within its limits."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from typing import cast
from uuid import UUID

import numpy as np
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from geo.albums.decisions import forget_track_decisions
from geo.albums.files import ALBUMS, track_path, upload_path
from geo.albums.keeping import changing, queue_album
from geo.albums.state import load_track
from geo.models import Album, AlbumPhoto
from search.collection.uploads import upload_name
from search.common.errors import UnreadableInput
from search.formats.decode import MAX_BYTES
from search.formats.files import FORMAT_NAMES, PHOTO_SUFFIXES, SIDECAR_SUFFIXES, check_size
from search.formats.sidecars import MAX_SIDECAR_BYTES
from search.formats.tracks import join_tracks, read_track

CURATOR_PHOTOS = 2000
CURATOR_BYTES = 50_000_000_000
VISITOR_PHOTO_BYTES = 50_000_000
LEAST_CHARGE_BYTES = 50_000  # so that the number of small files is bounded too
MAX_TRACK_POINTS = 500_000
MAX_TRACKS = 100


class OverLimit(UnreadableInput):
    pass


@dataclass(frozen=True, kw_only=True)
class Limits:
    photos: int
    album_bytes: int
    photo_bytes: int
    days: int


@dataclass(frozen=True)
class RejectedFile:
    file: str
    cause: str


def limits_for(*, curator: bool) -> Limits:
    photos, album_bytes = settings.VISEARCH_ALBUM_PHOTOS, settings.VISEARCH_ALBUM_MB * 10**6
    return Limits(
        photos=max(photos, CURATOR_PHOTOS) if curator else photos,
        album_bytes=max(album_bytes, CURATOR_BYTES) if curator else album_bytes,
        photo_bytes=MAX_BYTES if curator else VISITOR_PHOTO_BYTES,
        days=settings.VISEARCH_ALBUM_DAYS,
    )


def check_room(album: Album, more_bytes: int) -> None:
    limit = limits_for(curator=album.by_curator).album_bytes
    if album.size_bytes + more_bytes > limit:
        raise OverLimit(f"An album holds up to {limit // 10**6:,} MB. Start another one for the rest.")
    quota_bytes = settings.VISEARCH_ALL_ALBUMS_MB * 10**6
    if not album.by_curator and more_bytes > ALBUMS.free_bytes(quota_bytes, by_curator=False):
        raise OverLimit("This site has no room for visitors’ albums just now.")


def add_files(
    album_id: UUID, files: Sequence["UploadedFile[bytes]"], *, folder: str, curator: bool
) -> list[RejectedFile]:
    """A file that is there already is passed over, so a batch can safely be sent again. Past a limit, none is taken.

    Private sources are searched only while a curator is adding to a curator's album, since its link may be passed on.
    """
    folder = hashlib.sha256(folder.encode()).hexdigest()[:16]
    digests = [hashlib.file_digest(cast(BytesIO, file.open()), "sha256").hexdigest() for file in files]
    refused, taken = [], {}
    with changing(album_id) as album:
        limits, known = limits_for(curator=album.by_curator), set(album.photos.values_list("digest", flat=True))
        photos = []
        for file, digest in zip(files, digests, strict=True):
            path = upload_path(album_id, folder, name := upload_name(file))
            if cause := _fault(path, file.size or 0, limits):
                refused.append(RejectedFile(name, cause))
            elif path.suffix.lower() in SIDECAR_SUFFIXES:
                taken[path] = file
            elif digest not in known:
                known.add(digest)
                # A second DSC_0001.JPG keeps its name, in a folder of its own.
                own_folder = digest if path in taken or path.exists() else folder
                taken[upload_path(album_id, own_folder, name)] = file
                photos.append(
                    AlbumPhoto(
                        album=album,
                        name=name,
                        folder=own_folder,
                        digest=digest,
                        size_bytes=_charge(file),
                        public_only=not (curator and album.by_curator),
                    )
                )
        if len(known) > limits.photos:
            raise OverLimit(f"An album holds up to {limits.photos:,} photos. Start another one for the rest.")
        _grow(album, sum(map(_charge, taken.values())))
        for path, file in taken.items():
            ALBUMS.write(path, file.chunks())
        AlbumPhoto.objects.bulk_create(photos)
        if taken:
            queue_album(album_id)
    return refused


def add_track(album_id: UUID, file: "UploadedFile[bytes]") -> None:
    """A trip of several days has several tracks, so this one joins the others."""
    track = read_track(file)
    with changing(album_id) as album:
        earlier = load_track(album)
        joined = track if earlier is None else join_tracks([earlier, track])
        album.track_names = list(dict.fromkeys([*album.track_names, upload_name(file)]))
        if len(joined) > MAX_TRACK_POINTS or len(album.track_names) > MAX_TRACKS:
            raise OverLimit(f"An album holds up to {MAX_TRACKS} tracks, with {MAX_TRACK_POINTS:,} points in all.")
        _grow(album, joined.nbytes - (0 if earlier is None else earlier.nbytes))
        np.save(saved := BytesIO(), joined)
        ALBUMS.write(track_path(album_id), [saved.getvalue()])


def remove_tracks(album_id: UUID) -> None:
    with changing(album_id) as album:
        if (track := load_track(album)) is not None:
            album.size_bytes -= track.nbytes
        album.track_names = []
        forget_track_decisions(album)
    track_path(album_id).unlink(missing_ok=True)


def _grow(album: Album, more_bytes: int) -> None:
    check_room(album, more_bytes)
    if more_bytes and not album.size_bytes:
        album.expires = timezone.now() + timedelta(days=settings.VISEARCH_ALBUM_DAYS)
    album.size_bytes += more_bytes


def _charge(file: "UploadedFile[bytes]") -> int:
    return max(file.size or 0, LEAST_CHARGE_BYTES)


def _fault(path: Path, size: int, limits: Limits) -> str:
    if (suffix := path.suffix.lower()) not in PHOTO_SUFFIXES | SIDECAR_SUFFIXES or path.name.startswith("."):
        return f"It is not a {FORMAT_NAMES} photo, or a sidecar."
    try:
        check_size(size, MAX_SIDECAR_BYTES if suffix in SIDECAR_SUFFIXES else limits.photo_bytes)
    except UnreadableInput as error:
        return str(error)
    return ""
