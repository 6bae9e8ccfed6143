"""Putting questions to curators, closing them, and opening them again."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.forms import model_to_dict
from django.utils import timezone

from geo.locate.answer import Location
from geo.models import Contribution, Landmark, Proposal, Settled
from geo.review.decisions import Conflict, Draft, Subject
from search.common.chunks import in_chunks
from search.common.geometry import distance_m
from search.models import Photo, PositionSource

MOST_MATCHES = 8
_POSITION, _NAME = ("latitude", "longitude"), ("name", "wikipedia", "geonames_id")
SAME_SPOT_M = 5.0


def match(photo_id: int, inliers: int | None, verified: bool) -> dict[str, Any]:
    return {"id": photo_id, "inliers": inliers, "verified": verified}


def place(location: Location) -> dict[str, Any]:
    return vars(location) | {"origin": PositionSource.ESTIMATE.value}


def propose(wanted: Sequence[Proposal], *, replacing: QuerySet[Proposal]) -> bool:
    """Says whether anything changed. An id always stands for the same proposal, so none is accepted unseen."""
    settled = set(Settled.objects.filter(pk__in=[each.question for each in wanted]).values_list("pk", flat=True))
    new = {each.question: each for each in wanted if each.question not in settled}
    outdated = []
    for old in replacing:
        same = new.get(old.question)
        if same and _barely_moved(old, same):  # a curator may have it on screen
            same.details |= {key: old.details[key] for key in _POSITION}
        if same is None or _gist(same) != _gist(old):
            outdated.append(old.pk)
            continue
        del new[old.question]
        if (same.details, same.value, same.lead_id) != (old.details, old.value, old.lead_id):
            Proposal.objects.filter(pk=old.pk).update(details=same.details, value=same.value, lead=same.lead_id)
    Proposal.objects.filter(pk__in=outdated).delete()
    Proposal.objects.bulk_create(new.values(), ignore_conflicts=True)
    return bool(outdated or new)


def close(draft: Draft, proposals: QuerySet[Proposal]) -> None:
    """They are answered, one way or another, and are not asked again."""
    rows = list(proposals)
    befores = {
        row.pk: model_to_dict(row) | {"contribution": row.contribution_id and str(row.contribution_id)} for row in rows
    }
    draft.touch(Subject.PROPOSAL, befores)
    Settled.objects.bulk_create((Settled(row.question) for row in rows), ignore_conflicts=True)
    Contribution.objects.filter(pk__in=proposals.values("contribution")).update(decided_at=timezone.now())
    proposals.delete()


def put_back(befores: Mapping[int, Any]) -> None:
    links: dict[str, Any] = {"photo": Photo, "lead": Photo, "landmark": Landmark}
    for before in befores.values():
        if before["contribution"] and not Contribution.objects.filter(pk=before["contribution"]).update(
            decided_at=None, accepted=False
        ):
            raise Conflict("The contributed photo is no longer kept.")
        Settled.objects.filter(pk=before["question"]).delete()
        if all(model.objects.filter(pk=before[link]).exists() for link, model in links.items() if before[link]):
            Proposal.objects.filter(question=before["question"]).delete()
            Proposal.objects.create(
                **{f"{name}_id" if name in (*links, "contribution") else name: value for name, value in before.items()}
            )


def close_about_photos(draft: Draft, photo_ids: Sequence[int], kinds: Sequence[str]) -> None:
    for chunk in in_chunks(photo_ids):
        close(draft, Proposal.objects.filter(photo__in=chunk, kind__in=kinds))


def _barely_moved(old: Proposal, new: Proposal) -> bool:
    before, after = ([proposal.details.get(key) for key in _POSITION] for proposal in (old, new))
    return None not in before + after and bool(distance_m(before, after) < SAME_SPOT_M)


def _gist(proposal: Proposal) -> tuple[Any, ...]:
    return proposal.kind, proposal.photo_id, *map(proposal.details.get, _POSITION + _NAME)
