"""Proposing a name for a landmark that no caption names. It stays a question until a curator accepts it."""

from collections.abc import Iterator
from copy import copy

from django.db.models import QuerySet

from geo.guess.naming import names_by_looks
from geo.models import Proposal
from geo.review.proposals import MOST_ALTERNATIVES, propose
from search.common.progress import Progress
from search.engine.meanings import current_world_model, model_state, unpacked
from search.jobs import Batches
from search.models import Job, PhotoMeaning, Revision, collection_lock

MOST_PHOTOS = 200


def _nameless() -> QuerySet[Proposal]:
    return Proposal.objects.filter(kind=Proposal.Kind.LANDMARK, details__name="", landmark__anchor__isnull=False)


def _plan(job: Job, progress: Progress) -> Iterator[tuple[str, int]]:
    if PhotoMeaning.objects.exists() and _nameless().exists() and model_state().ready:
        yield from _nameless().values_list("question", "pk")


def _name(job: Job, proposal_id: int) -> None:
    asked = _nameless().filter(pk=proposal_id)
    if not (old := asked.first()) or not (landmark := old.landmark) or not landmark.position:
        return
    # Visitors will see a public landmark's name, so it owes nothing to a private photo.
    read = PhotoMeaning.objects.filter(
        model=current_world_model().name, photo__in=landmark.visible_photos(landmark.public)
    )
    vectors = read.order_by("pk").values_list("vector", flat=True)[:MOST_PHOTOS]
    if not vectors or not (entries := names_by_looks(unpacked(vectors), landmark.position)):
        return
    best, *others = entries
    new = copy(old)
    new.pk, new.kind = None, Proposal.Kind.NAME
    new.details = old.details | {
        "name": best.title,
        "wikipedia": best.wikipedia_url,
        "geonames_id": best.geonames_id or None,
        "alternatives": [entry.title for entry in others[:MOST_ALTERNATIVES]],
        "by_looks": True,
    }
    with collection_lock():
        if asked.exists() and propose([new], replacing=asked):
            Revision.bump()


NAME_BY_LOOKS = Batches("Proposing names", _plan, _name)
