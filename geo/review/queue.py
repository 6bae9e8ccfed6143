"""The one queue: reading it with its evidence, and answering it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

from django.db.models import Count, F, QuerySet

from geo.models import Contribution, Proposal
from geo.review import contributions, landmarks, photos
from geo.review.candidates import Candidate, ShownMatch, candidates_of, shown_matches, witnesses_of
from geo.review.decisions import Conflict, Draft, Subject
from geo.review.proposals import PLACING, close
from search.collection.caching import remembered
from search.collection.effective import Placing
from search.common.errors import UnreadableInput
from search.common.geometry import Position, distance_m
from search.models import Edge, Photo, PositionSource
from search.vision.parameters import CHANCE, SCORING

Kind = Proposal.Kind
SAME_CANDIDATE_M = 50


@dataclass(frozen=True)
class Item:
    proposal: Proposal
    matches: list[ShownMatch]
    candidates: list[Candidate]
    helps: int  # other photos with no position that match it
    copies: list[Photo]  # of a duplicate: the one to remove, and the one to keep


def waiting(kind: str | None = None) -> QuerySet[Proposal]:
    """Most valuable first, and what has been skipped last."""
    proposals = Proposal.objects.select_related("photo", "lead", "contribution")
    return proposals.filter(kind=kind) if kind else proposals


def counts() -> dict[str, int]:
    by_kind = Proposal.objects.order_by().values_list("kind").annotate(items=Count("*"))
    return remembered("queue", lambda: dict.fromkeys(Kind.values, 0) | dict(by_kind))


def with_evidence(proposals: Sequence[Proposal]) -> list[Item]:
    shown = witnesses_of(proposals)
    helps = _unplaced_matches([each.photo_id for each in proposals if each.photo_id and each.kind in PLACING])
    items = []
    for proposal, candidates in zip(proposals, candidates_of(proposals, shown), strict=True):
        matches = shown_matches(proposal.details, shown)
        copies = list(filter(None, (proposal.photo, proposal.lead))) if proposal.kind == Kind.DUPLICATE else []
        items.append(Item(proposal, matches, candidates, helps[proposal.photo_id], copies))
    return items


def _unplaced_matches(photo_ids: list[int]) -> Counter[int | None]:
    edges = Edge.objects.filter(inliers__gt=CHANCE.inliers, odds__gt=SCORING.verified_odds)
    edges = edges.touching(photo_ids).filter(a__latitude=None, b__latitude=None)
    return Counter(chain.from_iterable(edges.values_list("a", "b")))


def skip(pk: int) -> None:
    Proposal.objects.filter(pk=pk).update(skips=F("skips") + 1)


def accept(draft: Draft, pk: int, candidate: Position | None = None) -> str:
    """`candidate` chooses among those of a missing position, by where it was shown to be."""
    proposal = _take(draft, pk)
    details = proposal.details
    if proposal.kind in PLACING:
        chosen = _chosen(proposal, candidate)
        return _place(draft, proposal, chosen.location.position, PositionSource.ESTIMATE, chosen.placing())
    if proposal.landmark_id:
        name = {field: details[field] for field in ("name", "wikipedia", "geonames_id")}
        if name["name"]:
            landmarks.rename(draft, proposal.landmark_id, **name)
        return landmarks.confirm(draft, proposal.landmark_id)
    if proposal.kind == Kind.DUPLICATE:
        return _remove_copy(draft, proposal.photo, proposal.lead)
    if details.get("origin") != PositionSource.ESTIMATE:
        return _place(draft, proposal, None, "", {})
    placing = Placing(radius_m=details["radius_m"], confidence=details["confidence"], best_match=proposal.lead_id)
    return _place(draft, proposal, Position(details["latitude"], details["longitude"]), details["origin"], placing)


def _chosen(proposal: Proposal, wanted: Position | None) -> Candidate:
    if wanted is None and proposal.kind == Kind.UNPLACED:
        raise UnreadableInput("No position is proposed for this photo. Choose a candidate, or give your own.")
    wanted = wanted or Position(proposal.details["latitude"], proposal.details["longitude"])
    for candidate in candidates_of([proposal], witnesses_of([proposal]))[0]:
        if distance_m(candidate.location.position, wanted) < SAME_CANDIDATE_M:
            return candidate
    raise Conflict("The collection has changed, and that place is no longer offered. Look again before you decide.")


def reject(draft: Draft, pk: int) -> str:
    proposal = _take(draft, pk)
    if proposal.landmark_id and proposal.kind == Kind.NAME:
        return landmarks.rename(draft, proposal.landmark_id, name="")
    if proposal.landmark_id:
        return landmarks.hide(draft, proposal.landmark_id, True)
    return {
        Kind.GEOTAG.value: f"Kept the geotag of {proposal.photo}",
        Kind.POSITION.value: f"Rejected the position proposed for {proposal.photo}",
        Kind.UNPLACED.value: f"Left {proposal.photo} without a position",
        Kind.DUPLICATE.value: f"Kept both {proposal.photo} and {proposal.lead}",
        Kind.CONTRIBUTION.value: f"Declined the contribution {proposal.contribution}",
    }[proposal.kind]


def fix(draft: Draft, pk: int, *, position: Position | None = None, radius_m: float | None = None, **name: Any) -> str:
    """Accept with the curator's own position, name or both. For a duplicate it keeps the other photo of the two."""
    proposal = _take(draft, pk)
    if proposal.kind == Kind.DUPLICATE:
        return _remove_copy(draft, proposal.lead, proposal.photo)
    if proposal.landmark_id:
        if not name.get("name"):
            raise UnreadableInput("Give the landmark’s name.")
        return landmarks.rename(draft, proposal.landmark_id, **{"wikipedia": None, "geonames_id": None} | name)
    if position is None:
        raise UnreadableInput("Give the photo’s position.")
    placing = cast(Placing, {"radius_m": radius_m} | (name if name.get("name") else {}))
    return _place(draft, proposal, position, PositionSource.CURATOR, placing)


def _take(draft: Draft, pk: int) -> Proposal:
    draft.check(Subject.PROPOSAL, [pk])
    if (proposal := Proposal.objects.select_related("photo", "lead", "contribution").filter(pk=pk).first()) is None:
        raise Conflict("That item is no longer in the queue.")
    if proposal.photo and "tagged" in proposal.details:
        tagged = proposal.photo.position
        if proposal.details["tagged"] != (tagged and list(tagged)):
            raise Conflict("The photo’s file has a new position. The item will be worked out again shortly.")
    close(draft, Proposal.objects.filter(pk=pk))
    return proposal


def _place(draft: Draft, proposal: Proposal, position: Position | None, origin: str, placing: Placing) -> str:
    contribution: Contribution | None = proposal.contribution
    photo_id = contributions.admit(draft, contribution) if contribution else proposal.photo_id
    moved = photos.move(draft, [photo_id], position, origin, placing) if position and photo_id else ""
    return f"Accepted the contribution {contribution}" if contribution else moved


def _remove_copy(draft: Draft, copy: Photo | None, kept: Photo | None) -> str:
    return f"{photos.remove(draft, [copy.pk] if copy else [])}, a duplicate of {kept}"
