"""Taking photos and sources out of the collection. Files in the user's own folders are never touched.

A removed photo goes to the bin first, from which it can be restored. Its Photo row goes at once, with all that refers
to it, so nothing can show it by mistake.
"""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any, cast

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from search.collection.effective import effective_values, update_photos
from search.collection.pictures import forget_pictures, remember_departure, remember_removal
from search.collection.sources import source_folder
from search.common.chunks import CHUNK, in_chunks
from search.common.progress import Progress
from search.common.storage import erase_deleted_rows
from search.engine.previews import delete_previews
from search.jobs import Step, request_refresh
from search.jobs.bookmarks import catching_up
from search.models import (
    BinnedPhoto,
    Features,
    IndexEntry,
    Job,
    Photo,
    PhotoFile,
    Picture,
    Revision,
    Source,
    changing_collection,
    collection_lock,
)
from search.models.photos import counting_work

REMOVAL = "removal"  # a kind of job
_REMOVAL_TIME = timedelta(minutes=1)

KEPT_DAYS = 30  # in the bin
_SENT = (Source.Kind.UPLOAD, Source.Kind.CONTRIBUTED)

# Each column of BinnedPhoto, and where it is read from in a Photo.
_COLUMNS = {
    "id": "pk",
    "width": "width",
    "height": "height",
    "corrections": "corrections",
    "features": "features__data",
    "model": "entry__model",
    "quality": "entry__quality",
}


@changing_collection()
def bin_photos(photo_ids: Iterable[int], *, for_good: bool = False) -> None:
    """Moves photos to the bin. With `for_good` they cannot be restored, and the next `empty_old_bin` erases them."""
    undescribed = {"features": b"", "model": "", "quality": ""}
    for chunk in in_chunks(photo_ids):
        photos = Photo.objects.filter(pk__in=chunk)
        rows = (zip(_COLUMNS, row, strict=True) for row in photos.values_list(*_COLUMNS.values()))
        BinnedPhoto.objects.bulk_create(
            BinnedPhoto(**undescribed | {name: value for name, value in row if value is not None}) for row in rows
        )
        PhotoFile.objects.filter(photo__in=chunk).update(binned=F("photo"))
        photos.delete()
        if for_good:
            BinnedPhoto.objects.filter(pk__in=chunk).update(binned_at=_expiry())


@changing_collection()
def restore_photos(photo_ids: Iterable[int]) -> None:
    """Brings these photos back from the bin. The next refresh indexes them."""
    for chunk in in_chunks(photo_ids):
        files: dict[Any, list[PhotoFile]] = defaultdict(list)
        for file in PhotoFile.objects.filter(binned__in=chunk).select_related("source"):
            files[file.binned_id].append(file)
        binned = BinnedPhoto.objects.filter(pk__in=list(files), binned_at__gt=_expiry())
        Photo.objects.bulk_create(_photo(row, files[row.pk]) for row in binned)
        described = [row for row in binned if row.features]
        Features.objects.bulk_create(Features(photo_id=row.pk, data=row.features) for row in described)
        IndexEntry.objects.bulk_create(
            IndexEntry(photo_id=row.pk, model=row.model, quality=row.quality) for row in described
        )
        PhotoFile.objects.filter(binned__in=[row.pk for row in binned]).update(photo=F("binned"))
        binned.delete()


def erase_binned(binned: QuerySet[BinnedPhoto]) -> None:
    """Previews and the server's own copies go too. Files in the user's folders are never touched."""
    for chunk in in_chunks(binned.values_list("pk", flat=True)):
        with collection_lock():
            erased = list(binned.filter(pk__in=chunk).values_list("pk", flat=True))  # unless restored meanwhile
            files = PhotoFile.objects.filter(binned__in=erased)
            copies = files.filter(source__kind__in=[*_SENT, Source.Kind.COMMONS]).select_related("source")
            # Files go first: if this is cut short, the rows still say what is left to do.
            delete_previews(erased)
            for file in copies:
                if file.path.is_relative_to(source_folder(file.source)):
                    file.path.unlink(missing_ok=True)
            remember_removal(files)
            _delete_files(files.filter(source__kind__in=_SENT))
            files.update(embedded={}, notes={})
            BinnedPhoto.objects.filter(pk__in=erased).only("pk").delete()


def empty_old_bin() -> None:
    erase_binned(BinnedPhoto.objects.filter(binned_at__lte=_expiry()))
    with catching_up("pictures") as news, collection_lock():
        pictures = Picture.objects.all() if news.photo_ids is None else Picture.objects.filter(left_at__lte=_expiry())
        forget_pictures(pictures, _expiry())


def _delete_files(files: QuerySet[PhotoFile]) -> None:
    digests = list(files.values_list("pixels_digest", flat=True))
    files.delete()
    forget_pictures(Picture.objects.filter(pk__in=digests), _expiry())


def _expiry() -> datetime:
    return timezone.now() - timedelta(days=KEPT_DAYS)


def _photo(row: BinnedPhoto, files: list[PhotoFile]) -> Photo:
    values = effective_values(files, row.corrections)
    return Photo(pk=row.pk, width=row.width, height=row.height, corrections=row.corrections, **values)


def remove_photos(photo_ids: Iterable[int]) -> Job:
    """Removes photos for good, and has later imports leave them out. Gives the refresh that purges the index."""
    for chunk in in_chunks(photo_ids):
        with changing_collection():
            bin_photos(chunk, for_good=True)
            request_refresh()  # which finishes the work if this is cut short
        erase_binned(BinnedPhoto.objects.filter(pk__in=chunk))
    erase_deleted_rows()
    return request_refresh()


def work_at_stake(sources: Collection[Source]) -> str:
    """What removing these would discard, as a sentence. Empty if curators have done nothing that would be lost."""
    files, others = PhotoFile.objects.filter(source__in=sources), PhotoFile.objects.exclude(source__in=sources)
    photos = Photo.objects.filter(pk__in=files.values("photo")).filter(~Exists(others.filter(photo=OuterRef("pk"))))
    corrections = dict(photos.values_list("pk", "corrections"))
    binned = BinnedPhoto.objects.filter(pk__in=files.values("binned"))
    counts = {
        "corrected position": sum("position" in each for each in corrections.values()),
        "retagged photo": sum(
            bool(each.get("added_tags") or each.get("dropped_tags")) for each in corrections.values()
        ),
        "corrected title": sum("title" in each for each in corrections.values()),
        "corrected date": sum("when" in each for each in corrections.values()),
        "undoable removal": binned.filter(~Exists(others.filter(binned=OuterRef("pk")))).count(),
    }
    for _, more in counting_work.send(Photo, photo_ids=set(corrections)):
        counts |= cast(dict[str, int], more)
    lost = [f"{number:,} {what}{'s' * (number != 1)}" for what, number in counts.items() if number]
    return f"This discards curators' work for good: {', '.join(lost)}." if lost else ""


def remove_source(source: Source) -> Job:
    """Photos that another source also holds stay. Gives the refresh that purges the index."""
    # If this is cut short, a worker finishes it.
    due_at = timezone.now() + _REMOVAL_TIME
    fallback = Job.objects.create(
        kind=REMOVAL,
        title=f"Removing {source.name}",
        params={"id": source.pk, "in_place": bool(source.path)},
        due_at=due_at,
    )
    refresh = _remove(source, in_place=bool(source.path))
    fallback.delete()
    return refresh


def _finish_removing(job: Job, progress: Progress) -> None:
    _remove(Source(pk=job.params["id"]), in_place=job.params.get("in_place", False))


def _remove(source: Source, *, in_place: bool) -> Job:
    folder = source_folder(source)
    source.jobs.all().delete()  # its workers find their claims gone, and save nothing more
    # A photo in the bin that another source holds too can still be brought back.
    remember_removal(
        source.files.filter(photo=None).exclude(binned__files__source__in=Source.objects.exclude(pk=source.pk))
    )
    while True:
        drop_files(source.files.all(), keep_decisions=False)
        with changing_collection():
            if not source.files.exists():  # unless a download slipped one in
                Source.objects.filter(pk=source.pk).delete()
                break
    erase_binned(BinnedPhoto.objects.filter(files=None))
    if not in_place:  # or a folder of that name is the user's
        shutil.rmtree(folder, ignore_errors=True)
    erase_deleted_rows()
    return request_refresh()


def drop_files(files: QuerySet[PhotoFile], *, keep_decisions: bool = True) -> int:
    """Forget these paths, and any photo that is left with none. Gives the number of photos deleted."""
    deleted = 0
    while files.exists():
        with changing_collection():
            rows = list(files.values_list("pk", "photo", "pixels_digest")[:CHUNK])
            going = [pk for pk, *_ in rows]
            touched = {photo_id: digest for _, photo_id, digest in rows if photo_id}
            Revision.bump(touched)
            others = PhotoFile.objects.filter(photo=OuterRef("pk")).exclude(pk__in=going)
            orphans = Photo.objects.filter(~Exists(others)).only("corrections").in_bulk(touched)
            for photo in orphans.values() if keep_decisions else ():
                remember_departure(photo, touched[photo.pk], timezone.now())
            _delete_files(PhotoFile.objects.filter(pk__in=going))
            Photo.objects.filter(pk__in=orphans).delete()
            update_photos(touched.keys() - orphans.keys())
        delete_previews(orphans)
        deleted += len(orphans)
    return deleted


REMOVAL_STEPS = [Step("Removing photos", _finish_removing)]
