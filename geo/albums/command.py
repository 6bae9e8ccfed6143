"""`visearch locate --album`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, OutputWrapper
from rich.cells import cell_len

from geo.albums import folder, tables
from geo.albums.placing import Trip
from geo.albums.twins import pairs_among
from geo.common.output import padded, table_line, to_json, write_out
from geo.common.sidecars import Program
from geo.locate.batch import prepare_weights
from search.common.errors import UnreadableInput
from search.common.geometry import Area
from search.common.progress import Progress, progress_bar
from search.formats.files import is_raw_name, printable_path, read_limited
from search.formats.tracks import MAX_TRACK_BYTES, Track, format_offset, join_tracks, parse_offset, read_track
from search.models import Photo


def run_album(
    stdout: OutputWrapper,
    warn: Callable[[str], None],
    files: Sequence[Path],
    hint: Area | None,
    options: dict[str, Any],
    check: Callable[[Trip, Sequence[Path], Progress], bool] | None = None,
) -> int:
    """Returns the number of failures. Every option is checked before the first photo is read.

    If `check` says that it added to the collection, the album is placed again.
    """
    kind = options["format"]
    if kind == "gpkg" and stdout.isatty():
        raise CommandError("A GeoPackage is not text. Send it to a file: --format gpkg > album.gpkg")
    by_place = {os.path.abspath(path): path for path in files}
    files = list(by_place.values())
    if strangers := [path for path in options["replace"] or () if os.path.abspath(path) not in by_place]:
        raise CommandError(f"--replace: {printable_path(strangers[0])} is not one of the photos.")
    replacing = {by_place[os.path.abspath(path)] for path in options["replace"] or ()}
    track = join_tracks([_read_track(path, warn) for path in options["track"]]) if options["track"] else None
    offset_s = parse_offset(options["clock_offset"]) if options["clock_offset"] else None
    copies = folder.copy_paths(files, options["copies"]) if options["copies"] else None
    program = Program(options["program"]) if options["program"] else None
    pairs = pairs_among(files)
    jpegs = {pair.raw: pair.jpeg for pair in pairs}
    files, replacing = [path for path in files if path not in jpegs], {jpegs.get(path, path) for path in replacing}

    with progress_bar() as progress:
        prepare_weights(progress, warn, album=True)
        place = partial(
            folder.place_files,
            files,
            track=track,
            offset_s=offset_s,
            hint=hint,
            replacing=replacing,
            pairs=pairs,
            progress=progress,
        )
        trip = place(warn=warn)
        if check and check(trip, files, progress):
            trip = place(warn=lambda said_before: None)
    if not Photo.objects.exists() and not all(photo.placement for photo in trip.photos):
        warn("The collection is empty, so no photo could be recognised from it. Add photos with `visearch add`.")
    if track is not None:
        for clock in trip.clocks:
            whose = f" of {clock.device.name}" if len(trip.clocks) > 1 else ""
            warn(f"Clock offset{whose}: {format_offset(clock.offset_s)} ({clock.basis}).")
        if trip.track_problem:
            warn(trip.track_problem)
    placed = folder.every_file(trip, files, pairs)
    trip = replace(trip, photos=[file.photo for file in placed])
    failures: list[str] = []
    if copies:
        warn(f"Copies written: {folder.write_copies(placed, copies, program, warn, failures.append):,}.")
    if options["sidecars"]:
        warn(f"Sidecars written: {folder.write_sidecars(placed, program, failures.append):,}.")
        if program == Program.LIGHTROOM and not all(is_raw_name(file.original.name) for file in placed):
            warn("Lightroom reads sidecars only for RAW files. For the other photos, use --copies.")
    for cause in failures:
        warn(cause)

    if kind == "gpkg":
        stdout.buffer.write(tables.as_geopackage(trip))
    elif kind == "jsonl":
        write_out(stdout, (to_json(tables.row_of(photo)) + "\n" for photo in trip.photos))
    else:
        write_out(stdout, _table(trip) if kind == "table" else tables.as_text(trip, kind))
    return len(failures) + sum(bool(photo.shot.error) for photo in trip.photos)


def _read_track(path: Path, warn: Callable[[str], None]) -> Track:
    try:
        return read_track(
            BytesIO(read_limited(path, MAX_TRACK_BYTES)), lambda text: warn(f"{printable_path(path)}: {text}")
        )
    except UnreadableInput as error:
        raise CommandError(f"{printable_path(path)}: {error}") from error


def _table(trip: Trip) -> Iterator[str]:
    width = max(cell_len(name) for name in ("Photo", *(photo.shot.name for photo in trip.photos)))

    def line(name: str, position: str, radius: str, how: str, remarks: str) -> str:
        return table_line(padded(name, width), f"{position:<21}", f"{radius:>8}", f"{how:<21}", remarks)

    yield line("Photo", "Position", "Radius", "Placed by", "What it shows")
    for photo in trip.photos:
        shot, place = photo.shot, photo.placement
        if place is None:
            yield line(shot.name, "", "", "not placed", shot.error or shot.landmark)
            continue
        how = f"{place.method} (estimate)" if place.estimated else place.method
        remarks = filter(None, (shot.landmark, "" if photo.accepted else place.doubt or "Not confident."))
        yield line(
            shot.name, "{:.5f}, {:.5f}".format(*place.position), f"{place.radius_m:,.0f} m", how, " — ".join(remarks)
        )
