"""Uploaded files are kept in their source's folder, which is then imported like any other."""

import mimetypes
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from search.collection.sources import rescan, source_folder
from search.collection.store import SOURCES
from search.formats.text import tidy
from search.models import Source, collection_lock

_ABANDONED_AFTER = timedelta(minutes=10)
_MAX_STEM_BYTES = 200


def start_upload(name: str, *, public: bool) -> Source:
    with collection_lock():
        return Source.objects.create(kind=Source.Kind.UPLOAD, name=tidy(name) or _unused_name(), public=public)


def _unused_name() -> str:
    first = f"Upload of {timezone.now():%Y-%m-%d}"
    taken = set(Source.objects.filter(name__startswith=first).values_list("name", flat=True))
    return next(name for name in chain([first], (f"{first} ({number})" for number in count(2))) if name not in taken)


def store_uploads(source: Source, files: Iterable["UploadedFile[bytes]"]) -> None:
    """Follow the last batch with `rescan`."""
    folder = source_folder(source)
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        store_upload(source, file)
    folder.touch()
    Source.objects.filter(pk=source.pk).update(scanned_at=None)


def store_upload(source: Source, file: "UploadedFile[bytes]") -> Path:
    path = _reserve(source_folder(source), upload_name(file))
    try:
        SOURCES.write(path, file.chunks(), durable=True)
    except OSError:
        path.unlink()  # or it would be imported, and fail, as an empty file
        raise
    return path


def import_abandoned_uploads() -> None:
    """A browser that was closed half-way never sends its last batch."""
    now = timezone.now()
    for source in Source.objects.filter(kind=Source.Kind.UPLOAD, scanned_at=None):
        with suppress(FileNotFoundError):
            changed = datetime.fromtimestamp(source_folder(source).stat().st_mtime, UTC)
            if changed > now:  # the clock has been set back
                os.utime(source_folder(source))
            elif changed < now - _ABANDONED_AFTER and not source.jobs.filter(created_at__range=(changed, now)).exists():
                rescan(source)


def upload_name(file: "UploadedFile[bytes]") -> str:
    """Django has already dropped any folders from the name. A pasted photo may have only its type."""
    stem, suffix = os.path.splitext(file.name or "photo")
    suffix = suffix[:12] or mimetypes.guess_extension(file.content_type or "") or ""
    return stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + suffix


def _reserve(folder: Path, name: str) -> Path:
    """A second DSC_0001.JPG keeps its name, in a folder of its own."""
    numbers = count(1)
    while True:
        path = folder / str(next(numbers)) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
