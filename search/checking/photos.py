"""Checking each photo's originals, preview and features."""

from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from search.checking.findings import REFRESH, RESTORE, Finding, Problem, Severity
from search.chunks import in_chunks
from search.importing.sources import moving_advice
from search.models import Features, Photo, PhotoFile
from search.previews import preview_path, stored_pixels, stored_thumbnail_path
from search.progress import Progress
from search.reading.decode import decode, read_photo_bytes
from search.reading.errors import UnreadableInput
from search.reading.files import printable_path
from search.storage import is_intact
from search.vision.features.description import Description

PREVIEW = Problem(Severity.WARNING, "Previews missing or damaged", REFRESH)
THUMBNAIL = Problem(Severity.WARNING, "Thumbnails damaged", REFRESH)
FEATURES = Problem(Severity.WARNING, "Features missing or damaged", REFRESH)
OWN_ORIGINAL = Problem(Severity.ERROR, "Originals in the data folder missing or damaged", RESTORE)
USERS_ORIGINAL = Problem(
    Severity.WARNING,
    "Originals in your own folders missing or changed",
    f"They can still be searched. If you meant that, run `visearch refresh --rescan`. {moving_advice()}",
)
_SMALLEST_SIDE = 32  # a JPEG is read in full however small the result, and far quicker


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
