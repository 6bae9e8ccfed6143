"""The steps of a refresh that keep features and the graph up to date."""

from collections.abc import Callable, Iterator

from search.common.chunks import in_chunks, photo_groups
from search.common.progress import Progress
from search.engine.describing import describe, save_description
from search.engine.graph import find_links, unlinked_photo_ids
from search.engine.indexing import index_new_photos
from search.engine.previews import preview_pixels
from search.engine.weights import outdated_photo_ids
from search.jobs import Batches
from search.models import Job, Photo, changing_collection

_LINKED_TOGETHER = 8  # few, so that the workers finish together


def _plan_descriptions(job: Job, progress: Progress) -> Iterator[tuple[str, int]]:
    for chunk in in_chunks(outdated_photo_ids()):
        yield from Photo.objects.filter(pk__in=chunk).order_by("pk").values_list("name", "pk")


def _describe_again(job: Job, photo_id: int) -> Callable[[], str | None] | None:
    photo = Photo.objects.filter(pk=photo_id)
    if not photo.exists():
        return None
    description = describe(preview_pixels(photo_id))

    @changing_collection()
    def save() -> str | None:
        if not photo.exists():
            return None
        save_description(photo_id, description)
        return "described again"

    return save


def _plan_links(job: Job, progress: Progress) -> Iterator[tuple[str, list[int]]]:
    return photo_groups(unlinked_photo_ids(), _LINKED_TOGETHER)


def _link(job: Job, ids: list[int]) -> Callable[[], None]:
    return find_links(ids)


DESCRIBE_AGAIN = Batches(
    "Describing photos again", _plan_descriptions, _describe_again, 32, after_batch=index_new_photos, task="describe"
)
LINK = Batches("Matching photos with one another", _plan_links, _link, size=8, gather_s=2, task="link")
