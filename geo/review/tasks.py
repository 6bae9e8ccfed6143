"""The review desk's part in every refresh."""

from collections.abc import Iterator

from django.db import transaction

from geo.models import Landmark, LandmarkEdit
from geo.review import contributions
from geo.review.examining import examine, photos_to_examine
from geo.review.proposals import propose_landmarks
from search.collection.removal import empty_old_bin
from search.common.chunks import photo_groups
from search.common.progress import Progress
from search.jobs import Batches, Step
from search.models import BinnedPhoto, Job, Photo, Picture, Revision

TOGETHER = 64


def _plan(job: Job, progress: Progress) -> Iterator[tuple[str, list[int]]]:
    if ids := photos_to_examine():
        job.params["examined"] = True
        job.save(update_fields=["params"])
    return photo_groups(ids, TOGETHER)


def _finish(job: Job, progress: Progress) -> None:
    empty_old_bin()
    contributions.OFFERED.purge()
    _forget_vanished_landmarks()
    # Once, and not after each batch, since it outdates every kept answer and count.
    if propose_landmarks() or job.params.get("examined"):
        Revision.bump()


@transaction.atomic
def _forget_vanished_landmarks() -> None:
    for edit in LandmarkEdit.objects.filter(landmark__iconic=None):
        kept = [model.objects.filter(pk__in=edit.pinned) for model in (Photo, BinnedPhoto)]
        if not any(each.exists() for each in (*kept, Picture.objects.filter(former_photo_id__in=edit.pinned))):
            Landmark.objects.filter(pk=edit.pk).delete()
            edit.delete()


EXAMINE_PHOTOS = Batches("Checking positions", _plan, lambda job, ids: examine(ids), size=1)
FINISH = Step("Filling the review queue", _finish)
