"""Putting questions to curators, closing them, and opening them again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import log1p
from typing import Any

from django.db.models import F, Q, QuerySet
from django.forms import model_to_dict
from django.utils import timezone

from geo.landmarks.clusters.scope import changed_landmarks
from geo.locate.answer import Location
from geo.models import Contribution, Landmark, LandmarkLabel, Proposal, Settled
from geo.places.naming.words import run_together
from geo.review.decisions import Conflict, Draft, Subject
from search.common.chunks import id_list, in_chunks
from search.common.geometry import distance_m
from search.models import Photo, PositionSource, collection_lock

MOST_MATCHES = 8
_POSITION, _NAME = ("latitude", "longitude"), ("name", "wikipedia", "geonames_id")
SAME_SPOT_M = 5.0
SAME_ESTIMATE_M = 25.0  # well inside the least radius
PLACING = Proposal.Kind.POSITION, Proposal.Kind.UNPLACED

# A landmark's name is doubtful if fewer of its photos' captions hold it.
MIN_MENTIONS = 2
MIN_SHARE = 1 / 3

VALUES = {Proposal.Kind.NAME: 2.0, Proposal.Kind.LANDMARK: 1.0}  # the queue has the highest first
VALUE_OF_SIZE = 0.25  # for each e-fold of photos
MOST_ALTERNATIVES = 6


def match(photo_id: int, inliers: int | None, verified: bool) -> dict[str, Any]:
    return {"id": photo_id, "inliers": inliers, "verified": verified}


def place(location: Location) -> dict[str, Any]:
    return vars(location) | {"origin": PositionSource.ESTIMATE.value}


def offered(proposal: Proposal) -> list[dict[str, Any]]:
    """A missing position's candidates, likeliest first: the proposed one if there is one, and then the guesses."""
    details = proposal.details
    return [*([details] if "latitude" in details else []), *details.get("guesses", [])]


def answered_about(photo_id: int, kind: str) -> QuerySet[Settled]:
    question = f"{kind} {photo_id}"
    return Settled.objects.filter(Q(pk=question) | Q(pk__startswith=f"{question} "))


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
    """Takes the proposals off the queue, and notes their questions so that they are not asked again."""
    rows = list(proposals)
    befores = {
        row.pk: model_to_dict(row) | {"contribution": row.contribution_id and str(row.contribution_id)} for row in rows
    }
    draft.touch(Subject.PROPOSAL, befores)
    Settled.objects.bulk_create(map(_settled, rows), ignore_conflicts=True)
    Contribution.objects.filter(pk__in=proposals.values("contribution")).update(decided_at=timezone.now())
    proposals.delete()


def _settled(proposal: Proposal) -> Settled:
    places = [[each[key] for key in _POSITION] for each in offered(proposal)] if proposal.kind in PLACING else None
    return Settled(proposal.question, places)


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
    limit_m = SAME_ESTIMATE_M if "radius_m" in old.details else SAME_SPOT_M
    return None not in before + after and bool(distance_m(before, after) < limit_m)


def _gist(proposal: Proposal) -> tuple[Any, ...]:
    return proposal.kind, proposal.photo_id, *map(proposal.details.get, _POSITION + _NAME)


def propose_landmarks() -> bool:
    """Asks about each landmark once, as new or as doubtfully named. Says whether the queue changed."""
    with changed_landmarks("landmark proposals") as ids:
        return _propose_about(Q(landmark__isnull=False) if ids is None else Q(landmark__in=id_list(ids)))


def _propose_about(landmarks: Q) -> bool:
    labels = LandmarkLabel.objects.filter(landmarks, public_only=F("landmark__public"), landmark__edit=None)
    asked = dict(Proposal.objects.filter(landmarks).values_list("landmark", "details__fingerprint"))
    stale = [pk for pk, fingerprint in labels.values_list("landmark", "fingerprint") if asked.get(pk) != fingerprint]
    changed = False
    for chunk in in_chunks(stale):
        members: dict[int, list[Photo]] = defaultdict(list)
        photos = Photo.objects.filter(Q(public=True) | Q(landmarks__public=False), landmarks__in=chunk)
        with_landmarks: QuerySet[Any] = photos.only("title", "tags").annotate(landmark_id=F("landmarks"))
        for photo in with_landmarks.order_by("pk"):
            members[photo.landmark_id].append(photo)
        with collection_lock():
            current = labels.filter(landmark__in=chunk).select_related("landmark")
            wanted = [_proposal(label.landmark, label, members[label.landmark_id]) for label in current]
            changed |= propose(wanted, replacing=Proposal.objects.filter(landmark__in=chunk))
    return changed


def _proposal(landmark: Landmark, label: LandmarkLabel, photos: list[Photo]) -> Proposal:
    name = run_together(label.name)
    mentions = sum(
        bool(name) and any(name in run_together(text) for text in [each.title, *each.tags]) for each in photos
    )
    doubtful = bool(label.name) and mentions < max(MIN_MENTIONS, MIN_SHARE * len(photos))
    kind = Proposal.Kind.NAME if doubtful else Proposal.Kind.LANDMARK
    shown = sorted(photos, key=lambda photo: photo.pk != landmark.iconic_id)[:MOST_MATCHES]
    return Proposal(
        kind=kind,
        question=f"landmark {landmark.pk}",
        value=VALUES[kind] * (1 if label.name else 0.25) + VALUE_OF_SIZE * log1p(len(photos)),
        landmark=landmark,
        details={
            "name": label.name,
            "wikipedia": label.wikipedia or None,
            "geonames_id": label.geonames_id,
            "alternatives": [tag for tag in label.tags if tag != label.name][:MOST_ALTERNATIVES],
            "mentions": mentions,
            "photo_count": len(photos),
            "matches": [match(photo.pk, None, True) for photo in shown],
            "fingerprint": label.fingerprint,
        },
    )
