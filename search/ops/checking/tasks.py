"""The steps that begin and end a refresh. Mending reads all that is derived, so it runs only when asked for."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from search.collection.pictures import pixels_digest
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.common.storage import erase_deleted_rows, is_intact
from search.engine.describing import describe, save_description
from search.engine.parts import index_lock
from search.engine.previews import encode_preview, preview_pixels, save_preview, stored_thumbnail_path
from search.engine.roster import current_roster, save_roster
from search.engine.weights import weights_state
from search.formats.decode import decode, read_photo_bytes
from search.jobs import Batches, Step, count, is_mending, request_refresh
from search.jobs.bookmarks import catching_up, drop_bookmarks, drop_old_bookmarks
from search.models import IndexPart, Job, Photo, PhotoFile, changing_collection
from search.models.jobs import REFRESH
from search.models.revision import forget_old_changes
from search.ops.backups.upgrading import delete_old_backups
from search.ops.checking.checks import FEATURES, PREVIEW, damaged_index_files, faulty_photos
from search.ops.checking.orphans import sweep_orphans, sweep_previews_of

_EVERY = timedelta(hours=1)
_EVERY_WITHOUT_WEIGHTS = timedelta(minutes=10)
_THOROUGH_EVERY = timedelta(days=1)
_ALWAYS_SWEPT = 2000  # photos; with more, listing every file waits for a thorough refresh
_KEEP_FINISHED = timedelta(minutes=1)  # long enough for a waiting command to read the result


def _discard_damaged_index(job: Job, progress: Progress) -> None:
    if not is_mending(job):
        return
    drop_bookmarks()
    if damaged := damaged_index_files(deep=True):
        with index_lock("refreshing"), index_lock("adding"), changing_collection():
            IndexPart.objects.all().delete()
            count(job, "damaged index files replaced", len(damaged))


def _plan(job: Job, progress: Progress) -> Iterator[tuple[str, tuple[int, bool, bool]]]:
    for photo_id, name, problems in faulty_photos(True, progress) if is_mending(job) else ():
        yield name, (photo_id, PREVIEW in problems, FEATURES in problems)


def _mend(job: Job, payload: tuple[int, bool, bool]) -> Callable[[], str | None] | None:
    photo_id, needs_preview, needs_features = payload
    photo = Photo.objects.filter(pk=photo_id)
    stored_thumbnail_path(photo_id).unlink(missing_ok=True)
    if not photo.exists():
        return None
    pixels = _original_pixels(photo_id)
    if pixels is None and needs_preview:
        raise UnreadableInput(
            "Its preview is lost, and its original is missing or changed. Put that back, or remove it."
        )
    description = describe(preview_pixels(photo_id) if pixels is None else pixels) if needs_features else None
    preview = encode_preview(pixels) if needs_preview and pixels is not None else None

    @changing_collection()
    def save() -> str | None:
        if not photo.exists():
            return None
        if description:
            save_description(photo_id, description)
        if preview:
            save_preview(photo_id, preview)
        return "mended"

    return save


def _original_pixels(photo_id: int) -> NDArray[np.uint8] | None:
    """Equal bytes are enough, since a newer decoder may give slightly different pixels."""
    for file in PhotoFile.objects.filter(photo=photo_id):
        with suppress(UnreadableInput):
            decoded = decode(read_photo_bytes(file.path))
            if pixels_digest(decoded) == file.pixels_digest or is_intact(file.path, file.size, file.bytes_digest):
                return decoded.pixels
    return None


MENDING_STEPS: list[Step | Batches] = [
    Step("Checking the index", _discard_damaged_index),
    Batches("Mending previews and features", _plan, _mend),
]


def refresh_if_due() -> None:
    drop_old_bookmarks(_THOROUGH_EVERY)
    interval = _EVERY if weights_state().ready else _EVERY_WITHOUT_WEIGHTS
    now = timezone.now()  # one that lies after it was made before the clock was set back
    if not Job.objects.filter(kind=REFRESH, created_at__range=(now - interval, now)).exists():
        request_refresh()


def tidy(job: Job, progress: Progress) -> None:
    Job.objects.filter(kind=REFRESH, finished_at__lt=timezone.now() - _KEEP_FINISHED).delete()
    with catching_up("orphans") as news:
        if news.photo_ids is None or len(current_roster().ids) <= _ALWAYS_SWEPT:
            sweep_orphans(job)
        else:
            sweep_previews_of(news.photo_ids)
    save_roster()
    forget_old_changes()
    delete_old_backups()
    erase_deleted_rows()
