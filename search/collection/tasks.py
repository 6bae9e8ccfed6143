"""The import job: compare a source with what is known of it, read what differs, and drop what has gone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from django.db import transaction
from django.utils import timezone

from search.collection.changes import find_changes
from search.collection.ingest import IncomingFile
from search.collection.pictures import SKETCH_EARLIER_PHOTOS
from search.collection.removal import drop_files
from search.collection.sources import moving_advice
from search.common.chunks import in_chunks
from search.common.progress import Progress
from search.engine.indexing import index_new_photos
from search.engine.weights import outdated_photo_ids
from search.formats.files import printable_name, printable_path
from search.formats.metadata import Metadata
from search.jobs import Batches, Step, count, note, request_refresh
from search.models import Job, JobNote, PhotoFile, Source
from search.models.fields import path_from_text, path_to_text


def _plan(job: Job, progress: Progress) -> list[tuple[str, dict[str, Any]]]:
    source = cast(Source, job.source)
    changes = find_changes(job)
    job.params |= {"unreachable": changes.unreachable, "idle": not changes.to_read and not changes.gone}
    job.counts = changes.counts
    with transaction.atomic():
        for chunk in in_chunks(changes.gone):
            PhotoFile.objects.filter(pk__in=chunk).update(missing=True)
        job.notes.all().delete()  # from an attempt that was cut short
        for entry in changes.listing.notes:
            entry.job = job
        JobNote.objects.bulk_create(changes.listing.notes, batch_size=1000)
        job.save(update_fields=["counts", "params"])
    # Naming a file, or uploading it by itself, brings a removed photo back.
    wanted = "files" in job.params or (source.kind == Source.Kind.UPLOAD and len(changes.listing.photos) == 1)
    items = []
    for found, row in changes.to_read:
        paths = [path_to_text(path) for path in (found.path, *found.sidecars)]
        items.append((_label(source, found.path), {"paths": paths, "row": row and row.to_json(), "wanted": wanted}))
    return items


def _label(source: Source, path: Path) -> str:
    """Enough of the path to tell one DSC_0001.JPG from another."""
    if source.path is None:
        return printable_name(path)
    root = source.path.parent if source.kind == Source.Kind.MANIFEST else source.path
    return printable_path(path.relative_to(root) if path.is_relative_to(root) else path)


def _read(job: Job, payload: dict[str, Any]) -> Callable[[], str]:
    source = cast(Source, job.source)
    path, *sidecars = map(path_from_text, payload["paths"])
    row = None if payload["row"] is None else Metadata.from_json(payload["row"])
    incoming = IncomingFile(source, path, sidecars, row, wanted=payload.get("wanted", False))

    def save() -> str:
        outcome, photo = incoming.save()
        for warning in incoming.warnings:
            note(job, JobNote.Level.WARNING, _label(source, path), warning)
        if photo and outcome == "duplicate" and photo.files.exclude(path=path).exists():
            note(
                job, JobNote.Level.DUPLICATE, _label(source, path), f"The same file as {photo.name} (photo {photo.pk})."
            )
        if outcome == "removed":
            cause = "Left out as a copy of a removed photo. To bring it back, add this file by itself."
            note(job, JobNote.Level.DUPLICATE, _label(source, path), cause)
        if photo and outcome == "added" and photo.position is None:
            count(job, "no_position")
        return outcome

    return save


def _make_searchable() -> None:
    index_new_photos()
    request_refresh()


def _finish(job: Job, progress: Progress) -> None:
    count(job, "gone", drop_files(PhotoFile.objects.filter(source=job.source, missing=True, photo__isnull=False)))
    # Only now is it known which of these have turned up somewhere else.
    if kept := sum(PhotoFile.objects.filter(pk__in=chunk).count() for chunk in in_chunks(job.params["unreachable"])):
        cause = f"{kept:,} of its photos cannot be reached, as if a disk were not mounted. They were not deleted."
        if job.source and job.source.path:
            cause += f" {moving_advice(job.source)}"
        job.notes.get_or_create(level=JobNote.Level.WARNING, cause=cause)
    Source.objects.filter(jobs=job).update(scanned_at=timezone.now())
    # Weights that have only just arrived leave a refresh something to do, even though no file has changed.
    if not job.params.get("idle") or job.counts.get("gone") or outdated_photo_ids():
        _make_searchable()


IMPORT_STEPS: list[Step | Batches] = [
    SKETCH_EARLIER_PHOTOS,
    Batches("Reading photos", _plan, _read, size=32, after_batch=_make_searchable, gather_s=0.5),
    Step("Making photos searchable", _finish),
]
