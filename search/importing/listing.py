"""Which files a source holds now. Nothing here opens a photo."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath

from django.conf import settings

from search.importing.sources import moving_advice, source_folder
from search.models import JobNote, Source
from search.reading.errors import UnreadableInput
from search.reading.files import printable_name, printable_path
from search.reading.folders import FoundPhoto, found_photo, scan_folder
from search.reading.kinds import RAW_SUFFIXES
from search.reading.manifest import read_manifest
from search.reading.metadata import Metadata


@dataclass
class Listing:
    is_gone: Callable[[Path], bool]  # of a known file that is not listed; false if it may only be out of reach
    photos: list[tuple[FoundPhoto, Metadata | None]] = field(default_factory=list)  # each with its CSV row
    notes: list[JobNote] = field(default_factory=list)
    raw_count: int = 0
    other_count: int = 0

    def add(self, path: Path, row: Metadata | None = None) -> None:
        if path.suffix.lower() in RAW_SUFFIXES:
            self.raw_count += 1
            return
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
        return _list_manifest(root, source.encoding)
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
        raw_count=scan.raw_count,
        other_count=scan.other_count,
    )
    for problem in scan.problems:
        listing.note(JobNote.Level.FAILED, printable_path(problem.path), problem.cause)
    return listing


def _list_manifest(path: Path, encoding: str = "") -> Listing:
    manifest = read_manifest(path, encoding)
    kept_lines = {row.line for row in manifest.rows}
    still_listed = {PureWindowsPath(problem.file).name for problem in manifest.problems}
    listing = Listing(is_gone=lambda known: printable_name(known) not in still_listed)
    for guess in manifest.guesses:
        listing.note(JobNote.Level.GUESS, printable_name(path), guess)
    for problem in manifest.problems:
        level = JobNote.Level.WARNING if problem.line in kept_lines else JobNote.Level.FAILED
        listing.note(level, problem.file, f"Line {problem.line}: {problem.cause}")
    for row in manifest.rows:
        listing.add(row.path, row.metadata)
    return listing


def _list_sample(folder: Path) -> Listing:
    if not (folder / "queries.csv").exists():  # the last file to be written
        from search.sample.town import render_town

        render_town(folder)
    return _list_manifest(folder / "reference.csv")
