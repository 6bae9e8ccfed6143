"""Accepting estimates away from their cards: many at once, or the answer of a search."""

from collections.abc import Collection
from typing import NamedTuple

from geo.locate.answer import Answer
from geo.locate.verdict import is_at
from geo.models import Proposal
from geo.places.naming.references import LandmarkName
from geo.review import photos
from geo.review.candidates import Candidate, candidates_of, placing_of, witnesses_of
from geo.review.decisions import Conflict, Draft, Subject
from geo.review.proposals import SAME_SPOT_M
from geo.review.unplaced import VALUE
from search.common.chunks import id_list
from search.common.geometry import Position, distance_m
from search.models import PositionSource

MOST_AT_ONCE = 500


class Sure(NamedTuple):
    proposal: Proposal
    candidate: Candidate


def sure_items(min_confidence: float, item_ids: Collection[int] | None = None) -> list[Sure]:
    """The surest first. Each has a verified match that is still there, with a geotag that nobody doubts."""
    proposed = Proposal.objects.filter(kind=Proposal.Kind.POSITION, photo__latitude=None).select_related("photo")
    proposed = proposed.filter(value__gte=VALUE + min_confidence)
    proposed = proposed if item_ids is None else proposed.filter(pk__in=id_list(list(item_ids)))
    proposals = list(proposed[:MOST_AT_ONCE])
    return [
        Sure(proposal, best)
        for proposal, candidates in zip(proposals, candidates_of(proposals, witnesses_of(proposals)), strict=True)
        for best in candidates[:1]
        if best.verified and not (best.doubted or best.outside) and best.location.confidence >= min_confidence
    ]


def accept_many(draft: Draft, *, min_confidence: float, item_ids: Collection[int] | None) -> str:
    draft.check(Subject.PROPOSAL, item_ids or ())
    if not (sure := sure_items(min_confidence, item_ids)):
        raise Conflict(f"No photo in the queue has a verified match and a confidence of {min_confidence:.0%}.")
    places = {
        proposal.photo_id or 0: (best.location.position, best.placing() | {"in_bulk": True}) for proposal, best in sure
    }
    which = photos.place(draft, places, PositionSource.ESTIMATE)
    left = len(set(item_ids or places)) - len(places)
    unsure = f". {left:,} more had changed meanwhile, and still wait" if left else ""
    return f"Placed {which}, with a confidence of {min_confidence:.0%} or more{unsure}"


def save_answer_for(draft: Draft, photo_id: int, answer: Answer | None, shown: Position) -> str:
    """`answer` is from a search with that photo, and `shown` is where the curator saw it placed."""
    location = answer.location if answer else None
    if not answer or not location or distance_m(location.position, shown) > SAME_SPOT_M:
        raise Conflict("The collection has changed, and so has the answer. Look again before you save it.")
    best = next((each.photo for each in answer.similar if is_at(each.photo, location)), None)
    placing = placing_of(location, next(iter(answer.landmarks), LandmarkName(name="")), best)
    return photos.move(draft, [photo_id], location.position, PositionSource.ESTIMATE, placing)
