"""Where a kept album's files are. They are all in one folder, so deleting that leaves nothing."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from uuid import UUID

from geo.models import Album, AlbumPhoto
from search.collection.store import Store

DERIVED = ("preview", "thumbnail", "features")
ALBUMS = Store("albums", Album.objects.all())


@dataclass(frozen=True, kw_only=True)
class AlbumFile:
    """The fields are those of AlbumPhoto."""

    name: str
    folder: str
    directory: str
    digest: str
    size_bytes: int
    embedded: dict[str, Any] = field(default_factory=dict)

    def path(self, album_id: UUID) -> Path:
        return upload_path(album_id, self.folder, self.name)


def files_of(photo: AlbumPhoto) -> list[AlbumFile]:
    """Its own, then its twins."""
    own = AlbumFile(**{each.name: getattr(photo, each.name) for each in fields(AlbumFile)})
    return [own, *(AlbumFile(**twin) for twin in photo.twins)]


def track_path(album_id: UUID) -> Path:
    return ALBUMS.path(album_id) / "track.npy"


def upload_path(album_id: UUID, folder: str, name: str) -> Path:
    return ALBUMS.path(album_id) / "uploads" / folder / name


def original_path(photo: AlbumPhoto) -> Path:
    return upload_path(photo.album_id, photo.folder, photo.name)


def derived_path(photo: AlbumPhoto, kind: str) -> Path:
    return ALBUMS.path(photo.album_id) / f"{photo.pk}.{kind}"
