"""A kept album as a file to download. Archives are streamed, a photo at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from os.path import commonpath
from pathlib import Path

from geo.albums import tables
from geo.albums.files import AlbumFile, files_of
from geo.albums.placing import Trip
from geo.albums.state import trip_of
from geo.albums.tagging import copy_of, has_news, sidecar_for
from geo.albums.twins import PlacedFile
from geo.common import geofiles
from geo.common.sidecars import Program, sidecar_paths, zipped
from geo.models import Album, AlbumPhoto
from search.common.errors import UnreadableInput
from search.formats.files import is_raw_name
from search.formats.text import visible

MEDIA_TYPES = geofiles.MEDIA_TYPES | {"sidecars": "application/zip", "copies": "application/zip"}


_NEVER_REWRITTEN = (".heic", ".heif", ".hif", ".avif")


class NothingToDownload(UnreadableInput):
    pass


def file_name(kind: str) -> str:
    return f"album.{kind}" if kind in geofiles.MEDIA_TYPES else f"album-{kind}.zip"


def download(album: Album, kind: str, program: Program | None = None) -> Iterable[bytes | str]:
    """`kind` is a key of MEDIA_TYPES."""
    photos = list(album.photos.all())
    trip = trip_of(album, photos)
    files = _every_file(trip, photos)
    if kind in geofiles.MEDIA_TYPES:
        trip = replace(trip, photos=[file.photo for file in files.values()])
        return [tables.as_geopackage(trip)] if kind == "gpkg" else tables.as_text(trip, kind)
    files = {name: file for name, file in files.items() if not file.photo.shot.error and file.original.exists()}
    members = _members(files, program, copies=kind == "copies")
    if (first := next(members, None)) is None:
        raise NothingToDownload("No photo has a new, accepted position." if files else "The album has no photos yet.")
    return zipped(chain([first], members))


def on_offer(trip: Trip, photos: Sequence[AlbumPhoto]) -> dict[str, int]:
    """How many files each archive would be about."""
    rows = {photo.pk: files_of(photo) for photo in photos}
    files = [(photo, file) for photo in trip.photos if not photo.shot.error for file in rows[photo.id]]
    news = [file.name for photo, file in files if has_news(photo, behind=_is_behind(file, rows[photo.id]))]
    beside = sum(is_raw_name(name) or name.lower().endswith(_NEVER_REWRITTEN) for name in news)
    return {"copies": len(files), "sidecars": len(news), "only_in_sidecars": beside}


def _is_behind(file: AlbumFile, shot: list[AlbumFile]) -> bool:
    return len(shot) > 1 and not any("position" in each.embedded for each in shot if each.digest == file.digest)


def _every_file(trip: Trip, photos: Sequence[AlbumPhoto]) -> dict[Path, PlacedFile]:
    """In the trip's order, by their paths below the folder that they all share."""
    rows = {photo.pk: files_of(photo) for photo in sorted(photos, key=lambda photo: photo.pk)}
    root = len(commonpath([file.directory for files in rows.values() for file in files] or [""]))
    names, taken = {}, set()
    for key, files in rows.items():
        for number, file in enumerate(files):
            # A second DSC_0001.JPG in one folder keeps its name, in a folder of its own.
            folder = Path(file.directory[root:].lstrip("/"))
            choices = chain([folder / file.name], (folder / str(copy) / file.name for copy in count(2)))
            names[key, number] = next(name for name in choices if str(name).lower() not in taken)
            taken.add(str(names[key, number]).lower())
    placed = {}
    for photo in trip.photos:
        files = rows[photo.id]
        for number, file in enumerate(files):
            name = names[photo.id, number]
            named = replace(photo, shot=replace(photo.shot, name=visible(name.as_posix())))
            placed[name] = PlacedFile(named, file.path(photos[0].album_id), _is_behind(file, files))
    return placed


def _members(files: dict[Path, PlacedFile], program: Program | None, *, copies: bool) -> Iterator[tuple[Path, bytes]]:
    originals = {name: file.original for name, file in files.items()}
    sidecar_names = sidecar_paths(originals, program, new_for=Program.LIGHTROOM)
    remarks = []
    for name, file in files.items():
        photo, data, sidecar, remark = file.photo, None, None, ""
        reads_no_sidecar = program == Program.LIGHTROOM and not is_raw_name(name.name)
        try:
            if copies or (reads_no_sidecar and has_news(photo, behind=file.behind)):
                data, sidecar, remark = copy_of(photo, file.original, behind=file.behind)
            else:
                sidecar = sidecar_for(photo, file.original, name=sidecar_names[name].name, behind=file.behind)
        except UnreadableInput as error:
            remark = f"It is left out. {error}"
        if data:
            yield name, data
        if sidecar:
            yield sidecar_names[name], sidecar
        if remark:
            remarks.append(f"{photo.shot.name}: {remark}\n")
    if remarks:
        yield Path("remarks.txt"), "".join(remarks).encode()
