"""Files on disk as an album, for the command: nothing is kept, and confident results count as accepted."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from geo.albums.placing import Trip, place_album
from geo.albums.shots import Placed, Shot, own_placement
from geo.albums.studying import find_links, study
from geo.albums.tagging import copy_of, existing_sidecar, sidecar_for, sidecar_paths
from geo.locate.batch import map_files
from search.common.errors import UnreadableInput
from search.common.geometry import Area
from search.common.progress import Progress
from search.common.storage import write_atomically
from search.formats.cells import path_to_cell
from search.formats.decode import decode, read_photo_bytes
from search.formats.files import PHOTO_SUFFIXES, failure, printable_path
from search.formats.folders import sidecars_beside
from search.formats.sidecars import read_sidecars
from search.formats.tracks import Track
from search.vision.features.description import Description

Warn = Callable[[str], None]


def place_files(
    files: Sequence[Path],
    *,
    progress: Progress,
    warn: Warn,
    track: Track | None = None,
    offset_s: int | None = None,
    hint: Area | None = None,
    replacing: Collection[Path] = (),
) -> Trip:
    """Ids index `files`. Those in `replacing` are placed as if they had no position of their own."""
    studied = list(map_files(partial(_study_file, hint=hint, warn=warn), files, progress))
    shots = {key: shot for key, (shot, _) in enumerate(studied)}
    described = {key: description for key, (_, description) in enumerate(studied) if description}
    for done, (key, links) in enumerate(find_links(described, described), start=1):
        shots[key] = replace(shots[key], links=links)
        progress("Matching the album", done, len(described))
    hidden = {key: replace(shots[key], own=None) for key, path in enumerate(files) if path in replacing}
    trip = place_album(shots | hidden, track, offset_s)

    def settle(photo: Placed) -> Placed:
        shot = replace(shots[photo.id], chosen=photo.placement if photo.acceptable else None)
        return Placed(photo.id, shot, shot.chosen or shot.own or photo.placement)

    return replace(trip, photos=[settle(photo) for photo in trip.photos])


def _study_file(path: Path, *, hint: Area | None, warn: Warn) -> tuple[Shot, Description | None]:
    name = path_to_cell(str(path))
    try:
        decoded = decode(read_photo_bytes(path))
        metadata = read_sidecars(sidecars_beside(path), on_problem=warn).over(decoded.metadata)
    except UnreadableInput as error:
        return Shot(name=name, error=str(error)), None
    found = study(decoded, public_only=False, hint=hint)
    shot = Shot(
        name=name,
        taken=metadata.taken,
        own=own_placement(metadata),
        seen=found.seen,
        landmark=found.landmark,
        wikipedia=found.wikipedia,
    )
    return shot, found.description


def copy_paths(files: Sequence[Path], folder: Path) -> list[Path]:
    """Copies keep their folders below the one that they all share. Refuses at once to write over anything."""
    root = os.path.commonpath([os.path.abspath(path.parent) for path in files])
    copies = [folder / os.path.relpath(path, root) for path in files]
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise UnreadableInput(
            f"{printable_path(folder)} must be a new or empty folder, so that nothing is written over."
        )
    return copies


def write_sidecars(trip: Trip, files: Sequence[Path], fail: Warn) -> int:
    """Beside the photos. Returns how many."""
    readable = [photo for photo in trip.photos if not photo.shot.error]
    folders = {files[photo.id].parent for photo in readable}
    namesakes = {path for folder in folders for path in folder.iterdir() if _may_own_a_sidecar(path)}
    targets = sidecar_paths(
        (path, existing_sidecar(path)) for path in namesakes | {files[each.id] for each in readable}
    )

    def write(photo: Placed) -> bool:
        original = files[photo.id]
        if sidecar := sidecar_for(photo, original):
            target = targets[original].resolve()
            # Whoever can read the photo must be able to read its new sidecar.
            mode = target.stat().st_mode if target.exists() else original.stat().st_mode & 0o666 | 0o600
            write_atomically(target, [sidecar], durable=True)
            with suppress(OSError):  # a memory card has no permissions
                target.chmod(mode)
        return bool(sidecar)

    return _for_each(readable, write, fail)


def write_copies(trip: Trip, files: Sequence[Path], copies: Sequence[Path], warn: Warn, fail: Warn) -> int:
    """Of every photo that could be read, whether it was placed or not. Returns how many."""
    readable = [photo for photo in trip.photos if not photo.shot.error]
    targets = sidecar_paths((copies[photo.id], existing_sidecar(files[photo.id])) for photo in readable)

    def write(photo: Placed) -> bool:
        data, sidecar, remark = copy_of(photo, files[photo.id])
        write_atomically(copies[photo.id], [data])
        if sidecar:
            write_atomically(targets[copies[photo.id]], [sidecar])
        if remark:
            warn(f"{photo.shot.name}: {remark}")
        return True

    return _for_each(readable, write, fail)


def _may_own_a_sidecar(path: Path) -> bool:
    """A RAW file beside a JPEG has the better claim to `a.xmp`, even when only the JPEG was asked for."""
    return path.suffix.lower() in PHOTO_SUFFIXES and path.is_file()


def _for_each(photos: list[Placed], write: Callable[[Placed], bool], fail: Warn) -> int:
    written = 0
    for photo in photos:
        try:
            written += write(photo)
        except (UnreadableInput, OSError) as error:
            fail(f"{photo.shot.name}: {failure(error) if isinstance(error, OSError) else error}")
    return written
