"""Where a kept album's files are. They are all in one folder, so deleting that leaves nothing."""

from pathlib import Path
from uuid import UUID

from geo.models import Album, AlbumPhoto
from search.collection.store import Store

DERIVED = ("preview", "thumbnail", "features")
ALBUMS = Store("albums", Album.objects.all())


def track_path(album_id: UUID) -> Path:
    return ALBUMS.path(album_id) / "track.npy"


def upload_path(album_id: UUID, folder: str, name: str) -> Path:
    return ALBUMS.path(album_id) / "uploads" / folder / name


def original_path(photo: AlbumPhoto) -> Path:
    return upload_path(photo.album_id, photo.folder, photo.name)


def derived_path(photo: AlbumPhoto, kind: str) -> Path:
    return ALBUMS.path(photo.album_id) / f"{photo.pk}.{kind}"
