"""A kept album as a file to download. Archives are streamed, a photo at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from geo.albums import tables
from geo.albums.files import original_path
from geo.albums.placing import Trip
from geo.albums.state import trip_of
from geo.albums.tagging import copy_of, existing_sidecar, sidecar_for, sidecar_paths
from geo.models import Album
from search.common.errors import UnreadableInput

MEDIA_TYPES = tables.MEDIA_TYPES | {"sidecars": "application/zip", "copies": "application/zip"}


def file_name(kind: str) -> str:
    return f"album.{kind}" if kind in tables.MEDIA_TYPES else f"album-{kind}.zip"


def download(album: Album, kind: str) -> Iterable[bytes | str]:
    """`kind` is a key of MEDIA_TYPES."""
    photos = list(album.photos.all())
    trip = trip_of(album, photos)
    if kind == "gpkg":
        return [tables.as_geopackage(trip)]
    if kind in tables.MEDIA_TYPES:
        return tables.as_text(trip, kind)
    return _zipped(_members(trip, {photo.pk: original_path(photo) for photo in photos}, copies=kind == "copies"))


def _zipped(members: Iterator[tuple[Path, bytes]]) -> Iterator[bytes]:
    from zipstream import ZipStream

    archive = ZipStream()
    for name, data in members:
        archive.add(data, name.as_posix())
        yield from archive.all_files()
    yield from archive.footer()


def _members(trip: Trip, originals: dict[int, Path], *, copies: bool) -> Iterator[tuple[Path, bytes]]:
    photos = [photo for photo in trip.photos if not photo.shot.error and originals[photo.id].exists()]
    seen: Counter[str] = Counter()
    names = {}
    for key in sorted(photo.id for photo in photos):
        # A second DSC_0001.JPG keeps its name, in a folder of its own.
        base = originals[key].name
        seen[base.lower()] += 1
        names[key] = Path(base) if seen[base.lower()] == 1 else Path(str(seen[base.lower()]), base)
    sidecar_names = sidecar_paths((name, existing_sidecar(originals[key])) for key, name in names.items())
    remarks = []
    for photo in photos:
        name, original = names[photo.id], originals[photo.id]
        try:
            data, sidecar, remark = copy_of(photo, original) if copies else (None, sidecar_for(photo, original), "")
        except UnreadableInput as error:
            data, sidecar, remark = None, None, f"It is left out. {error}"
        if data:
            yield name, data
        if sidecar:
            yield sidecar_names[name], sidecar
        if remark:
            remarks.append(f"{photo.shot.name}: {remark}\n")
    if remarks:
        yield Path("remarks.txt"), "".join(remarks).encode()
