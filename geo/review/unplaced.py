"""Seeking the places where a photo with no position may have been taken, and knowing when to seek again."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from geo.locate.answer import Location
from geo.locate.estimate import estimate_places
from geo.locate.verdict import in_order
from geo.models import Examination, Proposal
from geo.places.atlas.stated import stated_area
from geo.review.opinions import Supporter, taken_there
from geo.review.proposals import MOST_MATCHES, answered_about, match, place
from search.common.chunks import in_chunks
from search.common.errors import UnreadableInput
from search.common.geometry import Area, distance_m
from search.engine.describing import Observation, find_keypoints, load_descriptions
from search.engine.previews import preview_pixels
from search.engine.searching import Found, search
from search.models import Photo
from search.vision.features.description import Description
from search.vision.parameters import CONFIDENCE, VOTING
from search.vision.ranking.comparison import Cue

MOST_CANDIDATES = 3
LEAST_CONFIDENCE = 0.005  # with less, a guess is not worth a look
SETTLED_CONFIDENCE = 0.9  # another photo of the same place would add nothing
RIVALS = 5  # a newly placed photo can help if it is among the photo's so many likest
LEAST_SIMILARITY = 0.3
VALUE, VALUE_OF_GUESS = 1.5, 0.4
Kind = Proposal.Kind


class Possibility(NamedTuple):
    location: Location
    witnesses: list[Supporter]  # verified first
    outside: bool  # the place that its catalogue states

    @property
    def is_founded(self) -> bool:
        """No position is proposed by looks alone, or against the catalogue. The curator may still choose it."""
        return self.witnesses[0].verified and self.location.confidence >= CONFIDENCE.likely and not self.outside

    def stored(self) -> dict[str, Any]:
        matches = [match(*witness) for witness in self.witnesses[:MOST_MATCHES]]
        return place(self.location) | {"matches": matches, "outside": self.outside}


@dataclass(frozen=True)
class Sought:
    possibilities: list[Possibility]  # likeliest first
    vector: bytes  # this and the next are for the photo's Examination
    bar: float | None


def seek(photo: Photo, *, any_placed: bool) -> Sought:
    """As `locate` would, among the photos that have a position."""
    stored = load_descriptions([photo.pk]).get(photo.pk)
    if stored and any_placed:
        with suppress(UnreadableInput):  # a refresh makes a lost preview again
            return _search(photo, stored)
    return Sought([], _packed(stored), LEAST_SIMILARITY)


def _search(photo: Photo, stored: Description) -> Sought:
    pixels, stated = preview_pixels(photo.pk), stated_area(photo.place)
    observed = Observation(stored, find_keypoints(pixels))

    def within(area: Area | None) -> Found:
        return search(pixels, top=1, public_only=False, hint=area, observed=observed, placed_only=True)

    found = within(stated)
    possibilities = list(possibilities_in(found, stated))
    if stated and not any(each.is_founded for each in possibilities):  # catalogues can be wrong
        elsewhere = [each for each in possibilities_in(within(None), stated) if each.outside]
        possibilities = [each for each in elsewhere if each.witnesses[0].verified][:1] + possibilities
    likest = np.sort(np.nan_to_num(found.hits.cues[:, Cue.SIMILARITY]))[::-1] if found.hits else np.empty(0)
    bar = float(likest[RIVALS - 1 :].max(initial=LEAST_SIMILARITY))
    settled = any(each.is_founded and each.location.confidence >= SETTLED_CONFIDENCE for each in possibilities)
    return Sought(possibilities[:MOST_CANDIDATES], _packed(found.query or stored), None if settled else bar)


def possibilities_in(found: Found, stated: Area | None) -> Iterator[Possibility]:
    if not (hits := found.hits):
        return
    for estimate in in_order(estimate_places(hits, found.positions, found.sharing)):
        location, there = estimate.location, taken_there(hits, found.positions, estimate.location)
        witnesses = [Supporter(found.hit_ids[k], int(hits.inliers[k]), bool(hits.verified[k])) for k in there]
        if witnesses[0].verified or location.confidence >= LEAST_CONFIDENCE:
            outside = bool(stated and distance_m(location.position, stated.centre) > stated.radius_m)
            yield Possibility(location, witnesses, outside)


def _packed(description: Description | None) -> bytes:
    return description.vector.astype("<f2").tobytes() if description else b""


def proposal_for(photo: Photo, possibilities: list[Possibility]) -> Proposal | None:
    """After a rejection, the photo comes back only with a well-founded place that was not offered then."""
    rejections = list(answered_about(photo.pk, Kind.POSITION).values_list("places", flat=True))
    if None in rejections:
        return None
    rejected = np.reshape([each for places in rejections for each in places or ()], (-1, 2))
    possibilities = [
        each for each in possibilities if (distance_m(rejected, each.location.position) > VOTING.other_place_m).all()
    ]
    best = next(iter(possibilities), None)
    founded = bool(best and best.is_founded)
    if rejections and not founded:
        return None
    stored, confidence = [each.stored() for each in possibilities], best.location.confidence if best else 0
    proposed = stored.pop(0) if founded else {"matches": best.stored()["matches"] if best else []}
    return Proposal(
        kind=Kind.POSITION if founded else Kind.UNPLACED,
        question=f"{Kind.POSITION} {photo.pk}" + (f" after {len(rejections)}" if rejections else ""),
        value=VALUE + confidence if founded else VALUE_OF_GUESS * confidence,
        photo=photo,
        lead_id=best.witnesses[0].photo_id if best else None,
        details=proposed | {"tagged": None, "guesses": stored},
    )


def helped_by(placed_ids: Collection[int]) -> set[int]:
    """The doubtful photos that look enough like one of these, which have a new position, to be worth another search."""
    waiting = Examination.objects.filter(bar__isnull=False).exclude(vector=b"")
    rows = list(waiting.values_list("entry__photo", "bar", "vector")) if placed_ids else []
    helped: set[int] = set()
    for length in {len(vector) // 2 for *_, vector in rows}:  # there are two while the model is being changed
        ids, bars, packed = zip(*(row for row in rows if len(row[2]) == 2 * length), strict=True)
        vectors = np.frombuffer(b"".join(packed), "<f2").reshape(-1, length).astype(np.float32)
        for chunk in in_chunks(placed_ids):
            if others := [each.vector for each in load_descriptions(chunk).values() if len(each.vector) == length]:
                helped.update(np.compress((vectors @ np.transpose(others)).max(axis=1) > bars, ids).tolist())
    return helped
