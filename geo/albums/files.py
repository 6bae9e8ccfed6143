"""Where a kept album's files are. They are all in one folder, so deleting that leaves nothing."""

from pathlib import Path
from uuid import UUID

from django.conf import settings

from geo.models import AlbumPhoto

DERIVED = ("preview", "thumbnail", "features")


def albums_folder() -> Path:
    return Path(settings.VISEARCH_HOME, "albums")


def album_folder(album_id: UUID) -> Path:
    return albums_folder() / str(album_id)


def track_path(album_id: UUID) -> Path:
    return album_folder(album_id) / "track.npy"


def upload_path(album_id: UUID, folder: str, name: str) -> Path:
    return album_folder(album_id) / "uploads" / folder / name


def original_path(photo: AlbumPhoto) -> Path:
    return upload_path(photo.album_id, photo.folder, photo.name)


def derived_path(photo: AlbumPhoto, kind: str) -> Path:
    return album_folder(photo.album_id) / f"{photo.pk}.{kind}"
