"""The places that the queue offers for a photo, as they stand now: named, and with the photos that still bear them out.

Names and witnesses are read afresh, since a decision or a gazetteer may have changed them since the search.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from geo.locate.answer import Answer, Location, Role, Similar, Status
from geo.locate.naming import Memberships, memberships_of, with_names
from geo.locate.verdict import is_at
from geo.models import Proposal
from geo.places.naming.references import LandmarkName
from geo.review.proposals import PLACING, offered
from search.collection.effective import Placing
from search.common.chunks import id_list
from search.models import Photo


@dataclass(frozen=True)
class ShownMatch:
    photo: Photo
    inliers: int | None
    verified: bool


@dataclass(frozen=True, kw_only=True)
class Candidate:
    location: Location
    matches: list[ShownMatch]  # never empty; verified first
    outside: bool  # the place that the photo's catalogue states
    doubted: bool  # the queue doubts the geotags of all its best witnesses
    memberships: Callable[[], Memberships]  # read once, for all the candidates that are shown together

    @property
    def verified(self) -> bool:
        return self.matches[0].verified

    @cached_property
    def _named(self) -> Answer:
        similar = [
            Similar(
                photo=each.photo,
                score=1,
                inliers=each.inliers or 0,
                verified=each.verified,
                role=Role.LOOKALIKE,
                via=None,
            )
            for each in self.matches
        ]
        answer = Answer(file="", status=Status.LIKELY, location=self.location, similar=similar)
        return with_names(answer, public_only=False, memberships=self.memberships())

    @property
    def landmark(self) -> LandmarkName:
        return next(iter(self._named.landmarks), LandmarkName(name=""))

    @property
    def near(self) -> str:
        return next((each.name for each in self._named.nearby), "")

    def placing(self) -> Placing:
        return placing_of(self.location, self.landmark, self.matches[0].photo)


def placing_of(location: Location, landmark: LandmarkName, best_match: Photo | None) -> Placing:
    return Placing(
        name=landmark.name,
        wikipedia=landmark.wikipedia,
        geonames_id=landmark.geonames_id,
        radius_m=location.radius_m,
        confidence=location.confidence,
        best_match=best_match.pk if best_match else None,
    )


def witnesses_of(proposals: Sequence[Proposal]) -> dict[int, Photo]:
    parts = [part for proposal in proposals for part in (proposal.details, *proposal.details.get("guesses", []))]
    return Photo.objects.in_bulk({each["id"] for part in parts for each in part["matches"]})


def shown_matches(stored: Mapping[str, Any], photos: Mapping[int, Photo]) -> list[ShownMatch]:
    kept = (each for each in stored["matches"] if each["id"] in photos)
    return [ShownMatch(photos[each["id"]], each["inliers"], each["verified"]) for each in kept]


def candidates_of(proposals: Sequence[Proposal], photos: Mapping[int, Photo]) -> list[list[Candidate]]:
    """For each proposal, likeliest first. `photos` is from `witnesses_of`."""
    flagged = Proposal.objects.filter(kind=Proposal.Kind.GEOTAG, photo__in=id_list(list(photos)))
    doubted = set(flagged.values_list("photo", flat=True))
    memberships = cache(partial(memberships_of, photos, public_only=False))
    return [
        list(filter(None, (_candidate(each, photos, doubted, memberships) for each in offered(proposal))))
        if proposal.kind in PLACING
        else []
        for proposal in proposals
    ]


def _candidate(
    stored: Mapping[str, Any],
    photos: Mapping[int, Photo],
    doubted: Collection[int],
    memberships: Callable[[], Memberships],
) -> Candidate | None:
    place = Location(**{name: stored[name] for name in ("latitude", "longitude", "radius_m", "confidence")})
    matches = [each for each in shown_matches(stored, photos) if is_at(each.photo, place)]
    if not matches or matches[0].verified != stored["matches"][0]["verified"]:
        return None
    best = [each.photo for each in matches if each.verified == matches[0].verified]
    return Candidate(
        location=replace(place, confidence=min(place.confidence, max(map(_trust, best)))),
        matches=matches,
        outside=stored.get("outside", False),
        doubted=all(photo.pk in doubted for photo in best),
        memberships=memberships,
    )


def _trust(witness: Photo) -> float:
    """What was accepted in bulk is only as sure as its estimate was, so what rests on it is no surer."""
    placing: Placing = witness.corrections.get("placing", {})
    return placing["confidence"] if placing.get("in_bulk") else 1.0
