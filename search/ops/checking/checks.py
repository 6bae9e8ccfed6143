"""What `visearch check` looks at: the database, the index, the model, and each photo's files and features."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection

from search.collection.sources import moving_advice
from search.common.chunks import in_chunks
from search.common.errors import UnreadableInput
from search.common.progress import Progress, no_progress
from search.common.storage import is_intact
from search.engine.building import graph_path
from search.engine.parts import damaged_files, unlisted_parts
from search.engine.previews import preview_path, stored_pixels, stored_thumbnail_path
from search.engine.weights import current_quality, weights_state
from search.formats.decode import decode, read_photo_bytes
from search.formats.files import printable_path
from search.jobs.kinds import listed
from search.models import Features, IndexEntry, IndexPart, Job, Photo, PhotoFile
from search.ops.checking.orphans import SET_ASIDE, find_orphans
from search.vision.features.description import Description

_SMALLEST_SIDE = 32  # a JPEG is read in full however small the result, and far quicker


class Severity(StrEnum):
    ERROR = "error"  # only a backup can bring it back
    WARNING = "warning"
    NOTE = "note"


class Problem(NamedTuple):
    severity: Severity
    what: str
    remedy: str


class Finding(NamedTuple):
    problem: Problem
    subject: str


REFRESH = "`visearch refresh` makes them again."
RESTORE = "Copy them back from a backup's files folder."
PREVIEW = Problem(Severity.WARNING, "Previews missing or damaged", REFRESH)
THUMBNAIL = Problem(Severity.WARNING, "Thumbnails damaged", REFRESH)
FEATURES = Problem(Severity.WARNING, "Features missing or damaged", REFRESH)
OWN_ORIGINAL = Problem(Severity.ERROR, "Originals in the data folder missing or damaged", RESTORE)
USERS_ORIGINAL = Problem(
    Severity.WARNING,
    "Originals in your own folders missing or changed",
    f"They can still be searched. If you meant that, run `visearch refresh --rescan`. {moving_advice()}",
)
DATABASE = Problem(Severity.ERROR, "Faults in the database", "Restore a backup.")
INDEX = Problem(Severity.WARNING, "Index files missing or damaged", REFRESH)
MODEL = Problem(Severity.WARNING, "Model files damaged", REFRESH)
UNINDEXED = Problem(Severity.WARNING, "Photos that cannot be found by searching", "`visearch refresh` indexes them.")
ORPHAN = Problem(Severity.NOTE, "Orphaned files", "The next refresh deletes derived ones, and sets the rest aside.")
KEPT_ASIDE = Problem(
    Severity.NOTE,
    "Folders of files that were set aside",
    "The database knew nothing of them. Add the photos that you want again, and delete the rest.",
)


def find_problems(*, deep: bool, progress: Progress = no_progress) -> dict[Problem, list[str]]:
    """What each problem was found in, the gravest first. Nothing is changed."""
    found: dict[Problem, list[str]] = defaultdict(list)
    try:
        for check in listed("CHECKS"):
            for problem, subject in check(deep, progress):
                found[problem].append(subject)
        for path in find_orphans():
            found[ORPHAN].append(printable_path(path.relative_to(settings.VISEARCH_HOME)))
    except DatabaseError as error:
        found[DATABASE].append(f"The check could not be finished: {error}")
    for folder in sorted(settings.VISEARCH_HOME.glob(f"{SET_ASIDE}/*/")):
        found[KEPT_ASIDE].append(printable_path(folder))
    return dict(sorted(found.items(), key=lambda item: list(Severity).index(item[0].severity)))


def check_originals(deep: bool, progress: Progress) -> Iterator[Finding]:
    files = PhotoFile.objects.filter(photo__isnull=False, missing=False)
    rows = list(files.order_by("pk").values_list("path", "size", "bytes_digest"))
    for done, (path, size, digest) in enumerate(rows):
        progress("Checking originals", done, len(rows))
        if not is_intact(path, size, digest if deep else None):
            problem = OWN_ORIGINAL if path.is_relative_to(settings.VISEARCH_HOME) else USERS_ORIGINAL
            yield Finding(problem, printable_path(path))


def check_derived(deep: bool, progress: Progress) -> Iterator[Finding]:
    for photo_id, name, problems in faulty_photos(deep, progress):
        yield from (Finding(problem, f"photo {photo_id}, {name}") for problem in problems)


def faulty_photos(deep: bool, progress: Progress) -> Iterator[tuple[int, str, list[Problem]]]:
    ids, done = list(Photo.objects.values_list("pk", flat=True)), 0
    for chunk in in_chunks(ids):
        features = Features.objects.filter(pk__in=chunk, photo__entry__isnull=False)
        if deep:
            described = {pk for pk, data in features.values_list("pk", "data") if are_features(data)}
        else:
            described = set(features.values_list("pk", flat=True))
        for photo_id, name in Photo.objects.filter(pk__in=chunk).order_by("pk").values_list("pk", "name"):
            progress("Checking previews and features", done := done + 1, len(ids))
            thumbnail = stored_thumbnail_path(photo_id)
            sound = {
                PREVIEW: is_picture(preview_path(photo_id), deep, has_checksum=True),
                THUMBNAIL: not thumbnail.exists() or is_picture(thumbnail, deep, has_checksum=True),
                FEATURES: photo_id in described,
            }
            if problems := [problem for problem, is_sound in sound.items() if not is_sound]:
                yield photo_id, name, problems


def is_picture(path: Path, deep: bool, *, has_checksum: bool = False) -> bool:
    try:
        if deep and has_checksum:
            return bool(stored_pixels(path, _SMALLEST_SIDE).size)
        return bool(decode(read_photo_bytes(path), max_side=_SMALLEST_SIDE) if deep else path.stat().st_size)
    except (OSError, UnreadableInput):
        return False


def are_features(data: bytes | memoryview) -> bool:
    try:
        Description.from_bytes(data)
    except ValueError:
        return False
    return True


def check_database(deep: bool, progress: Progress) -> Iterator[Finding]:
    """PostgreSQL has tools of its own for this."""
    if not deep or connection.vendor != "sqlite":
        return
    progress("Checking the database", 0, 0)
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA integrity_check")
        yield from (Finding(DATABASE, fault) for (fault,) in cursor.fetchall() if fault != "ok")
    try:
        connection.check_constraints()
    except IntegrityError as error:
        yield Finding(DATABASE, str(error))


def check_index(deep: bool, progress: Progress) -> Iterator[Finding]:
    progress("Checking the index", 0, 0)
    yield from (Finding(INDEX, name) for name in damaged_index_files(deep))
    if not Job.objects.unfinished().exists():  # otherwise these are work in progress
        waiting = IndexEntry.objects.filter(segment=None).values_list("photo_id", "photo__name")
        yield from (Finding(UNINDEXED, f"photo {photo_id}, {name}") for photo_id, name in waiting)
        yield from (Finding(ORPHAN, f"index/{folder.name}") for folder in unlisted_parts())


def check_model(deep: bool, progress: Progress) -> Iterator[Finding]:
    if weights_state().damaged:
        yield Finding(MODEL, printable_path(graph_path(current_quality().model)))


def damaged_index_files(deep: bool) -> list[str]:
    found = {part.name: damaged_files(part, deep=deep) for part in IndexPart.objects.all()}
    still_listed = IndexPart.objects.order_by("name").values_list("name", flat=True)  # some may have been merged
    return [f"index/{part}/{name}" for part in still_listed for name in found.get(part, ())]
