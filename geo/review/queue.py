"""The one queue: reading it with its evidence, and answering it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, QuerySet

from geo.models import Contribution, Proposal
from geo.review import contributions, landmarks, photos
from geo.review.decisions import Conflict, Draft, Subject
from geo.review.proposals import close
from search.collection.caching import remembered
from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.models import Photo, PositionSource

Kind = Proposal.Kind


@dataclass(frozen=True)
class ShownMatch:
    photo: Photo
    inliers: int | None
    verified: bool


@dataclass(frozen=True)
class Item:
    proposal: Proposal
    matches: list[ShownMatch]


def waiting(kind: str | None = None) -> QuerySet[Proposal]:
    """Most valuable first, and what has been skipped last."""
    proposals = Proposal.objects.select_related("photo", "contribution")
    return proposals.filter(kind=kind) if kind else proposals


def counts() -> dict[str, int]:
    by_kind = Proposal.objects.order_by().values_list("kind").annotate(items=Count("*"))
    return remembered("queue", lambda: dict.fromkeys(Kind.values, 0) | dict(by_kind))


def with_evidence(proposals: Sequence[Proposal]) -> list[Item]:
    shown = Photo.objects.in_bulk({each["id"] for proposal in proposals for each in proposal.details["matches"]})

    def item(proposal: Proposal) -> Item:
        matches = [each for each in proposal.details["matches"] if each["id"] in shown]
        return Item(proposal, [ShownMatch(shown[each["id"]], each["inliers"], each["verified"]) for each in matches])

    return list(map(item, proposals))


def skip(pk: int) -> None:
    Proposal.objects.filter(pk=pk).update(skips=F("skips") + 1)


def accept(draft: Draft, pk: int) -> str:
    proposal = _take(draft, pk)
    details = proposal.details
    if proposal.landmark_id:
        name = {field: details[field] for field in ("name", "wikipedia", "geonames_id")}
        if name["name"]:
            landmarks.rename(draft, proposal.landmark_id, **name)
        return landmarks.confirm(draft, proposal.landmark_id)
    if proposal.kind == Kind.DUPLICATE:
        return _remove_copy(draft, proposal.photo, proposal.lead)
    estimated = details.get("origin") == PositionSource.ESTIMATE
    position = Position(details["latitude"], details["longitude"]) if estimated else None
    return _place(draft, proposal, position, PositionSource.ESTIMATE)


def reject(draft: Draft, pk: int) -> str:
    proposal = _take(draft, pk)
    if proposal.landmark_id and proposal.kind == Kind.NAME:
        return landmarks.rename(draft, proposal.landmark_id, name="")
    if proposal.landmark_id:
        return landmarks.hide(draft, proposal.landmark_id, True)
    return {
        Kind.GEOTAG.value: f"Kept the geotag of {proposal.photo}",
        Kind.POSITION.value: f"Rejected the position proposed for {proposal.photo}",
        Kind.DUPLICATE.value: f"Kept both {proposal.photo} and {proposal.lead}",
        Kind.CONTRIBUTION.value: f"Declined the contribution {proposal.contribution}",
    }[proposal.kind]


def fix(draft: Draft, pk: int, *, position: Position | None = None, **name: Any) -> str:
    """Accept with the curator's own position or name. For a duplicate it keeps the other photo of the two."""
    proposal = _take(draft, pk)
    if proposal.kind == Kind.DUPLICATE:
        return _remove_copy(draft, proposal.lead, proposal.photo)
    if proposal.landmark_id:
        if not name.get("name"):
            raise UnreadableInput("Give the landmark’s name.")
        return landmarks.rename(draft, proposal.landmark_id, **{"wikipedia": None, "geonames_id": None} | name)
    if position is None:
        raise UnreadableInput("Give the photo’s position.")
    return _place(draft, proposal, position, PositionSource.CURATOR)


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


def _place(draft: Draft, proposal: Proposal, position: Position | None, origin: str) -> str:
    contribution: Contribution | None = proposal.contribution
    photo_id = contributions.admit(draft, contribution) if contribution else proposal.photo_id
    moved = photos.move(draft, [photo_id], position, origin) if position and photo_id else ""
    return f"Accepted the contribution {contribution}" if contribution else moved


def _remove_copy(draft: Draft, copy: Photo | None, kept: Photo | None) -> str:
    return f"{photos.remove(draft, [copy.pk] if copy else [])}, a duplicate of {kept}"
