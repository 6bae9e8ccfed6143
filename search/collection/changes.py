"""Which files a source holds now, and how that differs from what is known of it. Nothing here opens a photo."""

import json
import os
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any, cast

from django.conf import settings
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone
from xxhash import xxh3_128_hexdigest

from search.collection.catalogues import keep_cells
from search.collection.sources import moving_advice, source_folder
from search.common.errors import UnreadableInput
from search.engine.weights import outdated_photo_ids, weights_state
from search.formats.files import printable_name, printable_path
from search.formats.folders import FoundPhoto, found_photo, scan_folder
from search.formats.manifest import Manifest, read_manifest
from search.formats.metadata import Metadata
from search.formats.raw import raw_pairs
from search.models import Job, JobNote, Source
from search.models.fields import location_from_text, path_from_text

Listed = tuple[FoundPhoto, Metadata | None]  # with its CSV row


@dataclass
class Listing:
    is_gone: Callable[[Path], bool]  # of a known file that is not listed; false if it may only be out of reach
    photos: list[Listed] = field(default_factory=list)
    notes: list[JobNote] = field(default_factory=list)
    other_count: int = 0
    manifest: Manifest | None = None

    def add(self, path: Path, row: Metadata | None = None) -> None:
        try:
            self.photos.append((found_photo(path), row))
        except UnreadableInput as error:
            self.note(JobNote.Level.FAILED, printable_name(path), str(error))

    def note(self, level: str, file: str, cause: str) -> None:
        self.notes.append(JobNote(level=level, file=file, cause=cause))


def list_source(source: Source, known: Iterable[str]) -> Listing:
    root = source.path or source_folder(source)
    if source.kind == Source.Kind.SAMPLE:
        return _list_sample(root)
    if source.kind == Source.Kind.MANIFEST:
        if not os.path.exists(root):
            raise UnreadableInput(f"{printable_path(root)} is not there. {moving_advice(source)}")
        return _list_manifest(root, read_manifest(root, source.encoding, source.layout))
    if source.kind == Source.Kind.FILES:
        return list_files(map(Path, filter(os.path.exists, known)))
    return _list_folder(root)


def list_files(paths: Iterable[Path]) -> Listing:
    listing = Listing(is_gone=lambda path: not os.path.lexists(path))
    for path in paths:
        listing.add(path)
    return listing


def _list_folder(root: Path) -> Listing:
    scan = scan_folder(root, skip=[settings.VISEARCH_HOME])
    unseen = {problem.path for problem in scan.problems}

    @cache
    def within_reach(folder: Path) -> bool:
        """A disk that is not mounted looks like an empty folder, or like a link to nowhere."""
        if not unseen.isdisjoint([folder, *folder.parents]):
            return False
        if not os.path.lexists(folder):
            return within_reach(folder.parent)
        try:
            with os.scandir(folder) as entries:
                return any(not entry.name.startswith(".") for entry in entries)
        except OSError:
            return False

    listing = Listing(
        is_gone=lambda path: path not in unseen and within_reach(path.parent),
        photos=[(photo, None) for photo in scan.photos],
        other_count=scan.other_count,
    )
    for problem in scan.problems:
        listing.note(JobNote.Level.FAILED, printable_path(problem.path), problem.cause)
    return listing


def _list_manifest(path: Path, manifest: Manifest) -> Listing:
    still_listed = {PureWindowsPath(problem.file).name for problem in manifest.problems}
    listing = Listing(is_gone=lambda known: printable_name(known) not in still_listed, manifest=manifest)
    for guess in manifest.guesses:
        listing.note(JobNote.Level.GUESS, printable_name(path), guess)
    for problem in manifest.problems:
        listing.note(JobNote.Level.FAILED if problem.left_out else JobNote.Level.WARNING, problem.file, str(problem))
    for row in manifest.rows:
        listing.add(row.path, row.metadata)
    return listing


def _list_sample(folder: Path) -> Listing:
    if not (folder / "queries.csv").exists():  # the last file to be written
        from search.sample.town import render_town

        render_town(folder)
    return _list_manifest(folder / "reference.csv", read_manifest(folder / "reference.csv"))


@dataclass(frozen=True, kw_only=True)
class Changes:
    listing: Listing
    to_read: list[Listed]
    gone: set[int]  # files, by id
    unreachable: list[int]  # not listed, but perhaps only because a disk is not mounted
    counts: dict[str, int]


def find_changes(job: Job) -> Changes:
    """A catalogue's cells are stored on the way, since they may change though no photo does."""
    source = cast(Source, job.source)
    known = _known_files(source)
    named = job.params.get("files")
    listing = list_files(map(path_from_text, named)) if named else list_source(source, known)
    shots = _one_file_a_shot(listing.photos, known)
    counts = {"unchanged": 0, "removed": 0, "raw": len(listing.photos) - len(shots), "other": listing.other_count}
    if listing.manifest and source.kind == Source.Kind.MANIFEST:
        keep_cells(source, listing.manifest)
        counts["no_file"] = len(listing.manifest.without_file)
    to_read = []
    for found, row in shots:
        file = known.pop(found.location, None)
        if file and file[3:] == (found.size, found.mtime_ns, notes_digest(found.sidecars, row)):
            counts["unchanged" if file[2] else "removed"] += 1
        else:
            to_read.append((found, row))
    unlisted = {} if named else {Path(location): pk for location, (_, pk, photo_id, *_) in known.items() if photo_id}
    gone = {pk for path, pk in unlisted.items() if listing.photos and listing.is_gone(path)}
    if not listing.photos and not unlisted:
        listing.note(JobNote.Level.WARNING, "", "No photos were found.")
    counts["failed"] = sum(entry.level == JobNote.Level.FAILED for entry in listing.notes)
    return Changes(
        listing=listing,
        to_read=to_read,
        gone=gone,
        unreachable=[pk for pk in unlisted.values() if pk not in gone],
        counts={name: number for name, number in counts.items() if number},
    )


def _one_file_a_shot(photos: list[Listed], known: Container[str]) -> list[Listed]:
    """Of a RAW file and its JPEG the JPEG is read, with the sidecars and rows of both.

    A RAW file that came first stays, since curators' decisions are about it.
    """
    if not (pairs := raw_pairs(found.location for found, _ in photos)):
        return photos
    shots = {found.location: (found, row) for found, row in photos}
    for raw, jpeg in pairs.items():
        kept, other = (raw, jpeg) if raw in known else (jpeg, raw)
        if other not in known and kept in shots and other in shots:
            (found, row), (twin, twins_row) = shots[kept], shots.pop(other)
            sidecars = tuple(dict.fromkeys(found.sidecars + twin.sidecars))
            shots[kept] = found._replace(sidecars=sidecars), row and row.over(twins_row or row)
    return list(shots.values())


def finish_unchanged(jobs: list[Job]) -> None:
    """Close the rescans that find nothing to do or to report, which takes less time than starting a worker."""
    others = Job.objects.unfinished().exclude(pk__in=[job.pk for job in jobs])
    if others.exists() or not weights_state().ready or outdated_photo_ids():
        return
    for job in jobs:
        source = cast(Source, job.source)
        if not source.scanned_at or source.files.filter(missing=True, photo__isnull=False).exists():
            continue
        with suppress(UnreadableInput):  # the worker will meet it too, and record it
            changes = find_changes(job)
            if not (changes.to_read or changes.gone or changes.unreachable or changes.listing.notes):
                unclaimed, now = Job.objects.unfinished().filter(pk=job.pk, step=0, token=None), timezone.now()
                if unclaimed.update(state=Job.State.DONE, counts=changes.counts, finished_at=now):
                    Source.objects.filter(pk=source.pk).update(scanned_at=now)


def notes_digest(sidecars: Sequence[Path], row: Metadata | None) -> str:
    """Changes when a sidecar comes, goes or is edited, or the CSV row changes."""
    if not sidecars and row is None:
        return ""
    return xxh3_128_hexdigest(
        json.dumps([[*map(file_stamp, sidecars)], row and row.to_json()], sort_keys=True).encode()
    )


def file_stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def _known_files(source: Source) -> dict[str, tuple[Any, ...]]:
    """By location: the stored path, the row's id, its photo, and the three values that show a change."""
    columns = Cast("path", TextField()), "pk", "photo", "size", "mtime_ns", "notes_digest"
    return {location_from_text(row[0]): row for row in source.files.filter(missing=False).values_list(*columns)}
