"""Removal that can be undone. The Photo row goes, with all that refers to it, so nothing can show it by mistake."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from search.collection.effective import effective_values
from search.collection.pictures import forget_pictures, remember_removal
from search.collection.sources import source_folder
from search.common.chunks import in_chunks
from search.engine.previews import delete_previews
from search.models import (
    BinnedPhoto,
    Features,
    IndexEntry,
    Photo,
    PhotoFile,
    Source,
    changing_collection,
    collection_lock,
)

KEPT_DAYS = 30
_SENT = (Source.Kind.UPLOAD, Source.Kind.CONTRIBUTED)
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
    """`for_good` leaves them to the next `empty_old_bin`."""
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
    """Those in the bin come back, and the next refresh indexes them."""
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
            files.filter(source__kind__in=_SENT).delete()
            files.update(embedded={}, notes={})
            BinnedPhoto.objects.filter(pk__in=erased).only("pk").delete()


def empty_old_bin() -> None:
    erase_binned(BinnedPhoto.objects.filter(binned_at__lte=_expiry()))
    with collection_lock():
        forget_pictures(left_before=_expiry())


def _expiry() -> datetime:
    return timezone.now() - timedelta(days=KEPT_DAYS)


def _photo(row: BinnedPhoto, files: list[PhotoFile]) -> Photo:
    values = effective_values(files, row.corrections)
    return Photo(pk=row.pk, width=row.width, height=row.height, corrections=row.corrections, **values)
