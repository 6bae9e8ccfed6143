"""Taking photos and sources out of the collection. Files in the user's own folders are never touched."""

import shutil
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from search.chunks import CHUNK, in_chunks
from search.importing.bin import bin_photos, erase_binned
from search.importing.effective import update_photos
from search.importing.pictures import remember_departure, remember_removal
from search.importing.sources import source_folder
from search.jobs import Step, request_refresh
from search.models import BinnedPhoto, Job, Photo, PhotoFile, Revision, Source
from search.previews import delete_previews
from search.progress import Progress
from search.storage import erase_deleted_rows

REMOVAL = "removal"
_REMOVAL_TIME = timedelta(minutes=1)


def remove_photos(photo_ids: Iterable[int]) -> Job:
    """For good. Their pictures are remembered, so that imports leave them out. Gives the refresh that purges them."""
    for chunk in in_chunks(photo_ids):
        with transaction.atomic():
            Revision.bump()
            bin_photos(chunk, for_good=True)
            request_refresh()  # which finishes the work if this is cut short
        erase_binned(BinnedPhoto.objects.filter(pk__in=chunk))
    erase_deleted_rows()
    return request_refresh()


def remove_source(source: Source) -> Job:
    """Photos that another source also holds stay. Gives the refresh that purges the index."""
    # If this is cut short, a worker finishes it.
    due_at = timezone.now() + _REMOVAL_TIME
    fallback = Job.objects.create(
        kind=REMOVAL, title=f"Removing {source.name}", params={"id": source.pk}, due_at=due_at
    )
    refresh = _remove(source)
    fallback.delete()
    return refresh


def _finish_removing(job: Job, progress: Progress) -> None:
    _remove(Source(pk=job.params["id"]))


def _remove(source: Source) -> Job:
    folder = source_folder(source)
    source.jobs.all().delete()  # its workers find their claims gone, and save nothing more
    # A photo in the bin that another source holds too can still be brought back.
    remember_removal(
        source.files.filter(photo=None).exclude(binned__files__source__in=Source.objects.exclude(pk=source.pk))
    )
    while True:
        drop_files(source.files.all(), keep_decisions=False)
        with transaction.atomic():
            Revision.bump()
            if not source.files.exists():  # unless a download slipped one in
                Source.objects.filter(pk=source.pk).delete()
                break
    erase_binned(BinnedPhoto.objects.filter(files=None))
    shutil.rmtree(folder, ignore_errors=True)
    erase_deleted_rows()
    return request_refresh()


def drop_files(files: QuerySet[PhotoFile], *, keep_decisions: bool = True) -> int:
    """Forget these paths, and any photo that is left with none. Gives the number of photos deleted."""
    deleted = 0
    while files.exists():
        with transaction.atomic():
            Revision.bump()
            rows = list(files.values_list("pk", "photo", "pixels_digest")[:CHUNK])
            PhotoFile.objects.filter(pk__in=[pk for pk, *_ in rows]).delete()
            touched = {photo_id: digest for _, photo_id, digest in rows if photo_id}
            orphans = Photo.objects.filter(files=None).only("corrections").in_bulk(touched)
            for photo in orphans.values() if keep_decisions else ():
                remember_departure(photo, touched[photo.pk], timezone.now())
            Photo.objects.filter(pk__in=orphans).delete()
            update_photos(touched.keys() - orphans.keys())
        delete_previews(orphans)
        deleted += len(orphans)
    return deleted


REMOVAL_STEPS = [Step("Removing photos", _finish_removing)]
