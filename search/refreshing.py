"""The steps of a refresh that keep features and the graph up to date, and when one is due."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from django.utils import timezone

from search.backups.upgrading import delete_old_backups
from search.checking.orphans import sweep_orphans
from search.chunks import photo_groups
from search.engine.describing import describe, save_description
from search.engine.indexing import index_new_photos
from search.engine.matching import link_photos, unlinked_photo_ids
from search.engine.outdated import outdated_photos
from search.engine.weights import weights_state
from search.jobs import Batches, request_refresh
from search.models import Job, Photo
from search.models.jobs import REFRESH
from search.previews import preview_pixels
from search.progress import Progress
from search.storage import erase_deleted_rows

_EVERY = timedelta(hours=1)
_EVERY_WITHOUT_WEIGHTS = timedelta(minutes=10)
_KEEP_FINISHED = timedelta(minutes=1)  # long enough for a waiting command to read the result
_LINKED_TOGETHER = 32


def refresh_if_due() -> None:
    interval = _EVERY if weights_state().ready else _EVERY_WITHOUT_WEIGHTS
    now = timezone.now()  # one that lies after it was made before the clock was set back
    if not Job.objects.filter(kind=REFRESH, created_at__range=(now - interval, now)).exists():
        request_refresh()


def _plan_descriptions(job: Job, progress: Progress) -> Iterator[tuple[str, int]]:
    yield from outdated_photos().order_by("pk").values_list("name", "pk")


def _describe_again(job: Job, photo_id: int) -> Callable[[], str | None] | None:
    photo = Photo.objects.filter(pk=photo_id)
    if not photo.exists():
        return None
    description = describe(preview_pixels(photo_id))

    def save() -> str | None:
        if not photo.select_for_update(no_key=True).exists():
            return None
        save_description(photo_id, description)
        return "described again"

    return save


def _plan_links(job: Job, progress: Progress) -> Iterator[tuple[str, list[int]]]:
    return photo_groups(unlinked_photo_ids(), _LINKED_TOGETHER)


def _link(job: Job, ids: list[int]) -> None:
    link_photos(ids)


def tidy(job: Job, progress: Progress) -> None:
    Job.objects.filter(kind=REFRESH, finished_at__lt=timezone.now() - _KEEP_FINISHED).delete()
    sweep_orphans(job)
    delete_old_backups()
    erase_deleted_rows()


DESCRIBE_AGAIN = Batches(
    "Describing photos again", _plan_descriptions, _describe_again, 32, after_batch=index_new_photos, task="describe"
)
LINK = Batches("Matching photos with one another", _plan_links, _link, size=1, task="link")
