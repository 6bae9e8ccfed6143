"""Files on disk as an album, for the command: nothing is kept, and confident results count as accepted."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

from geo.albums.clocks import Given
from geo.albums.placing import Trip, place_album
from geo.albums.shots import Placed, Shot, shot_from
from geo.albums.studying import find_links, study
from geo.albums.tagging import copy_of, sidecar_for
from geo.albums.twins import Pair, PlacedFile
from geo.common.sidecars import Program, sidecar_paths
from geo.locate.batch import map_files
from search.common.errors import UnreadableInput
from search.common.geometry import Area
from search.common.progress import Progress
from search.common.storage import write_atomically
from search.formats.cells import path_to_cell
from search.formats.decode import decode, read_photo_bytes
from search.formats.files import PHOTO_SUFFIXES, failure, printable_path
from search.formats.folders import sidecars_beside
from search.formats.metadata import Metadata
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
    pairs: Sequence[Pair] = (),
) -> Trip:
    """Ids index `files`. Those in `replacing` are placed as if they had no position of their own."""
    studied = list(map_files(partial(_study_file, hint=hint, warn=warn, pairs=pairs), files, progress))
    shots = {key: shot for key, (shot, _) in enumerate(studied)}
    described = {key: description for key, (_, description) in enumerate(studied) if description}
    for done, (key, links) in enumerate(find_links(described, described), start=1):
        shots[key] = replace(shots[key], links=links)
        progress("Matching the album", done, len(described))
    hidden = {key: replace(shots[key], own=None, void=None) for key, path in enumerate(files) if path in replacing}
    trip = place_album(shots | hidden, track, Given(offset_s=offset_s))

    def settle(photo: Placed) -> Placed:
        own = shots[photo.id].own or photo.shot.own
        shot = replace(photo.shot, own=own, chosen=photo.placement if photo.acceptable else None)
        return Placed(photo.id, shot, shot.chosen or shot.own or photo.placement)

    return replace(trip, photos=[settle(photo) for photo in trip.photos])


def _study_file(path: Path, *, hint: Area | None, warn: Warn, pairs: Sequence[Pair]) -> tuple[Shot, Description | None]:
    name = path_to_cell(str(path))
    try:
        decoded = decode(read_photo_bytes(path))
        raws = {pair.raw: pair.embedded[pair.raw] for pair in pairs if pair.jpeg == path}
        sidecars = dict.fromkeys(sidecar for file in (path, *raws) for sidecar in sidecars_beside(file))
        metadata = read_sidecars(sidecars, on_problem=warn).over(reduce(Metadata.over, raws.values(), decoded.metadata))
    except UnreadableInput as error:
        return Shot(name=name, error=str(error)), None
    found = study(decoded, public_only=False, hint=hint)
    shot = shot_from(
        metadata,
        name=name,
        seen=found.seen,
        landmark=found.landmark,
        wikipedia=found.wikipedia,
    )
    return shot, found.description


def every_file(trip: Trip, files: Sequence[Path], pairs: Sequence[Pair]) -> list[PlacedFile]:
    """Each RAW file follows its JPEG."""
    twins: dict[Path, dict[Path, Metadata]] = {}
    for pair in pairs:
        twins.setdefault(pair.jpeg, {pair.jpeg: pair.embedded[pair.jpeg]}).update(pair.embedded)
    placed = []
    for photo in trip.photos:
        if files[photo.id] not in twins:
            placed.append(PlacedFile(photo, files[photo.id]))
        for path, embedded in twins.get(files[photo.id], {}).items():
            named = replace(photo, shot=replace(photo.shot, name=path_to_cell(str(path))))
            placed.append(PlacedFile(named, path, behind=embedded.position is None))
    return placed


def copy_paths(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Copies keep their folders below the one that they all share. Refuses at once to write over anything."""
    root = os.path.commonpath([os.path.abspath(path.parent) for path in files])
    copies = {path: folder / os.path.relpath(path, root) for path in files}
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise UnreadableInput(
            f"{printable_path(folder)} must be a new or empty folder, so that nothing is written over."
        )
    return copies


def write_sidecars(files: Sequence[PlacedFile], program: Program | None, fail: Warn) -> int:
    """Beside the photos. Returns how many."""
    originals = {file.original for file in files if not file.photo.shot.error}
    folders = {path.parent for path in originals}
    namesakes = {path for folder in folders for path in folder.iterdir() if _may_own_a_sidecar(path)}
    targets = sidecar_paths({path: path for path in namesakes | originals}, program)

    def write(file: PlacedFile) -> bool:
        target = targets[file.original]
        if sidecar := sidecar_for(file.photo, file.original, name=target.name, behind=file.behind):
            target = target.resolve()
            _write(target, sidecar, target.stat().st_mode if target.exists() else _mode(file.original), durable=True)
        return bool(sidecar)

    return _for_each(files, write, fail)


def write_copies(
    files: Sequence[PlacedFile], copies: dict[Path, Path], program: Program | None, warn: Warn, fail: Warn
) -> int:
    """Of every photo that could be read, whether it was placed or not. Returns how many."""
    targets = sidecar_paths({copy: original for original, copy in copies.items()}, program)

    def write(file: PlacedFile) -> bool:
        data, sidecar, remark = copy_of(file.photo, file.original, behind=file.behind)
        copy = copies[file.original]
        for folder in reversed([folder for folder in copy.parents if not folder.exists()]):
            folder.mkdir()
            with suppress(OSError):
                folder.chmod(file.original.parent.stat().st_mode & 0o777 | 0o700)
        _write(copy, data, _mode(file.original))
        if sidecar:
            _write(targets[copy], sidecar, _mode(file.original))
        if remark:
            warn(f"{file.photo.shot.name}: {remark}")
        return True

    return _for_each(files, write, fail)


def _mode(original: Path) -> int:
    """Whoever can read the photo must be able to read its copy and its new sidecar."""
    return original.stat().st_mode & 0o666 | 0o600


def _write(path: Path, data: bytes, mode: int, *, durable: bool = False) -> None:
    write_atomically(path, [data], durable=durable)
    with suppress(OSError):  # a memory card has no permissions
        path.chmod(mode)


def _may_own_a_sidecar(path: Path) -> bool:
    """A RAW file beside a JPEG has the better claim to `a.xmp`, even when only the JPEG was asked for."""
    return path.suffix.lower() in PHOTO_SUFFIXES and path.is_file()


def _for_each(files: Sequence[PlacedFile], write: Callable[[PlacedFile], bool], fail: Warn) -> int:
    written = 0
    for file in files:
        try:
            written += not file.photo.shot.error and write(file)
        except (UnreadableInput, OSError) as error:
            fail(f"{file.photo.shot.name}: {failure(error) if isinstance(error, OSError) else error}")
    return written
