"""Taking photos, sidecars and tracks into a kept album, within its limits."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from typing import cast
from uuid import UUID

import numpy as np
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from geo.albums.files import ALBUMS, AlbumFile, files_of, track_path, upload_path
from geo.albums.keeping import changing, queue_album
from geo.albums.state import load_track
from geo.models import Album, AlbumPhoto
from search.collection.uploads import upload_name
from search.common.errors import UnreadableInput
from search.formats.decode import MAX_BYTES
from search.formats.files import FORMAT_NAMES, PHOTO_SUFFIXES, SIDECAR_SUFFIXES, check_size
from search.formats.folders import is_sidecar_of
from search.formats.sidecars import MAX_SIDECAR_BYTES
from search.formats.text import tidy
from search.formats.tracks import join_tracks, read_track

CURATOR_PHOTOS = 2000
CURATOR_BYTES = 50_000_000_000
VISITOR_PHOTO_BYTES = 50_000_000
LEAST_CHARGE_BYTES = 50_000  # so that the number of small files is bounded too
FILES_PER_PHOTO = 4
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
    album_id: UUID, files: Sequence["UploadedFile[bytes]"], *, folder: str, curator: bool, drop: str = ""
) -> list[RejectedFile]:
    """A file that is there already is passed over, so a batch can safely be sent again. Past a limit, none is taken.

    Private sources are searched only while a curator is adding to a curator's album, since its link may be passed on.
    """
    directory = _directory(folder)
    folder = hashlib.sha256((f"{drop}\n{folder}" if drop else folder).encode()).hexdigest()[:16]
    digests = [hashlib.file_digest(cast(BytesIO, file.open()), "sha256").hexdigest() for file in files]
    refused, taken, sidecars, changed = [], {}, [], {}
    with changing(album_id) as album:
        limits, photos = limits_for(curator=album.by_curator), list(album.photos.defer("links"))
        kept = [each for photo in photos for each in files_of(photo)]
        holders = {each.digest: photo for photo in photos for each in files_of(photo)}
        there = {(each.digest, each.directory, each.name) for each in kept}
        for file, digest in zip(files, digests, strict=True):
            path = upload_path(album_id, folder, name := upload_name(file))
            new = AlbumFile(name=name, folder=folder, directory=directory, digest=digest, size_bytes=_charge(file))
            if cause := _fault(path, file.size or 0, limits):
                refused.append(RejectedFile(name, cause))
            elif path.suffix.lower() in SIDECAR_SUFFIXES:
                sidecars.append((new, file))
            elif (digest, directory, name) not in there:
                there.add((digest, directory, name))
                if path in taken or path.exists():  # a second DSC_0001.JPG keeps its name, in a folder of its own
                    new = replace(new, folder=digest[:48] + folder)
                taken[new.path(album_id)] = file
                kept.append(new)
                if digest in holders:
                    holders[digest].twins.append(asdict(new))
                else:
                    holders[digest] = AlbumPhoto(
                        album=album, public_only=not (curator and album.by_curator), **asdict(new)
                    )
                    photos.append(holders[digest])
                changed[holders[digest].digest] = holders[digest]
        for sidecar, file in sidecars:
            try:
                taken[upload_path(album_id, _folder_for(sidecar, kept) if drop else folder, sidecar.name)] = file
            except UnreadableInput as error:
                refused.append(RejectedFile(sidecar.name, str(error)))
        if len(photos) > limits.photos or len(kept) > limits.photos * FILES_PER_PHOTO:
            raise OverLimit(
                f"An album holds up to {limits.photos:,} photos, in {limits.photos * FILES_PER_PHOTO:,} files. "
                "Start another one for the rest."
            )
        _grow(album, sum(map(_charge, taken.values())))
        for path, file in taken.items():
            ALBUMS.write(path, file.chunks())
        AlbumPhoto.objects.bulk_update([photo for photo in changed.values() if photo.pk], ["twins"])
        AlbumPhoto.objects.bulk_create(photo for photo in photos if not photo.pk)
        if taken:
            queue_album(album_id)
    return refused


def _directory(folder: str) -> str:
    """A path that stays inside whatever folder an archive is unpacked in."""
    parts = (tidy(part).replace(":", "_") for part in re.split(r"[/\\]", folder))
    return "/".join(part for part in parts if part.strip(". "))


def _folder_for(sidecar: AlbumFile, photos: list[AlbumFile]) -> str:
    """That of its photo: from its own drop, or else from a folder of the same path, or one that may be the same."""

    def may_be_same(one: str, other: str) -> bool:
        return not other or f"/{one}".endswith(f"/{other}")

    mine, named = sidecar.directory, [photo for photo in photos if is_sidecar_of(sidecar.name, photo.name)]
    folders = (
        {photo.folder for photo in named if photo.folder == sidecar.folder}
        or {photo.folder for photo in named if photo.directory == mine}
        or {photo.folder for photo in named if may_be_same(photo.directory, mine) or may_be_same(mine, photo.directory)}
    )
    if len(folders) > 1:
        raise UnreadableInput("Several photos have its name. Drop the folder that holds both it and its photo.")
    # Takeout has files that are about no photo, and names that only their contents explain.
    if not folders and not any(photo.folder == sidecar.folder for photo in photos):
        raise UnreadableInput("No photo of the album has its name. Add the photo first.")
    return folders.pop() if folders else sidecar.folder


def add_track(album_id: UUID, file: "UploadedFile[bytes]") -> list[str]:
    """A trip of several days has several tracks, so this one joins the others. Returns any warnings."""
    warnings: list[str] = []
    track = read_track(file, warnings.append)
    with changing(album_id) as album:
        earlier = load_track(album)
        joined = track if earlier is None else join_tracks([earlier, track])
        album.track_names = list(dict.fromkeys([*album.track_names, upload_name(file)]))
        if len(joined) > MAX_TRACK_POINTS or len(album.track_names) > MAX_TRACKS:
            raise OverLimit(f"An album holds up to {MAX_TRACKS} tracks, with {MAX_TRACK_POINTS:,} points in all.")
        _grow(album, joined.nbytes - (0 if earlier is None else earlier.nbytes))
        np.save(saved := BytesIO(), joined)
        ALBUMS.write(track_path(album_id), [saved.getvalue()])
    return warnings


def remove_tracks(album_id: UUID) -> None:
    with changing(album_id) as album:
        if (track := load_track(album)) is not None:
            album.size_bytes -= track.nbytes
        album.track_names = []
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
