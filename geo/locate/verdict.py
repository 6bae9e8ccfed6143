"""What an answer says beside its status. All of it follows from the same places and matches, so that it agrees."""

from dataclasses import replace

from geo.locate.answer import Location, Reason
from geo.locate.estimate import Estimate
from search.common.geometry import distance_m
from search.engine.searching import Found
from search.models import Photo
from search.vision.parameters import CONFIDENCE, VOTING


def in_order(places: list[Estimate]) -> list[Estimate]:
    """Likeliest first. Only one can be right, so each has at most the chance that those before it leave."""
    ordered, left = [], 1.0
    for place in sorted(places, key=lambda place: -place.location.confidence):
        ordered.append(at_most(place, round(left, 3)))
        left = max(left - place.location.confidence, 0)
    return ordered


def at_most(place: Estimate, confidence: float) -> Estimate:
    return replace(place, location=replace(place.location, confidence=min(place.location.confidence, confidence)))


def runners_up(places: list[Estimate], location: Location | None, verified: list[Photo]) -> list[Location]:
    """With no answer to be second to, a place is listed only if a verified photo was taken there."""
    others = [place.location for place in places[bool(location) :]]
    return [
        other
        for other in others
        if other.confidence >= CONFIDENCE.runner_up and (location or any(is_at(photo, other) for photo in verified))
    ]


def is_at(photo: Photo, place: Location) -> bool:
    reach_m = VOTING.other_place_m + place.radius_m
    return photo.position is not None and bool(distance_m(photo.position, place.position) <= reach_m)


def why_unknown(found: Found, verified: list[Photo], candidates: list[Location]) -> Reason:
    if not found.searched:
        return Reason.NOTHING_IN_HINT if found.hinted else Reason.EMPTY_COLLECTION
    if not verified:
        return Reason.TOO_LITTLE_DETAIL if found.too_little_detail else Reason.NO_MATCH
    if all(photo.position is None for photo in verified):
        return Reason.MATCHES_HAVE_NO_POSITION
    return Reason.SEVERAL_PLACES if len(candidates) > 1 else Reason.PLACE_IN_DOUBT
