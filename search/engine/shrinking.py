"""The step of a refresh that stores an earlier version's features in today's smaller format.

The features that are matched stay as they were, so the index and the graph still hold.
"""

from collections.abc import Callable, Iterator

from search.common.chunks import photo_groups
from search.common.progress import Progress
from search.engine.describing import load_descriptions
from search.jobs import Batches
from search.models import BulkyFeatures, Features, Job, collection_lock

_SHRUNK_TOGETHER = 100


def _plan(job: Job, progress: Progress) -> Iterator[tuple[str, list[int]]]:
    return photo_groups(BulkyFeatures.objects.values_list("pk", flat=True), _SHRUNK_TOGETHER)


def _shrink(job: Job, photo_ids: list[int]) -> Callable[[], None]:
    @collection_lock()  # so that none is described again between being read and written
    def save() -> None:
        for photo_id, description in load_descriptions(photo_ids).items():
            Features.objects.filter(pk=photo_id).update(data=description.to_bytes())
        BulkyFeatures.objects.filter(pk__in=photo_ids).delete()

    return save


SHRINK_FEATURES = Batches("Storing features in less room", _plan, _shrink, task="shrink")
