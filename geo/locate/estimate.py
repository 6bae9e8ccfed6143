"""From matched photos to a place, a radius and a confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geo.locate.answer import Location, Status
from search.common.geometry import distance_m, mean_position
from search.vision.matching.ransac import project
from search.vision.parameters import CONFIDENCE, RADIUS, VOTING, WEIGHING, PlaceTerms
from search.vision.ranking.catalogue import Hits
from search.vision.ranking.comparison import Cue
from search.vision.ranking.fusion import crowding, probability


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimate:
    location: Location
    terms: PlaceTerms | None  # none for a place that only titles suggest
    verified: bool  # a photo taken there is
    titled: bool = False  # its titles have been weighed, and they allow for strangers

    @property
    def status(self) -> Status:
        if self.location.confidence >= CONFIDENCE.located:
            return Status.LOCATED
        least = CONFIDENCE.likely if self.verified or self.titled else CONFIDENCE.likely_unverified
        return Status.LIKELY if self.location.confidence >= least else Status.UNKNOWN


def estimate_places(
    hits: Hits,
    positions: NDArray[np.float64],
    sharing: NDArray[np.intp],
    coefficients: PlaceTerms = VOTING.coefficients,
) -> list[Estimate]:
    """The strongest geo clusters of the hits, strongest first; none if no hit has a position.

    `positions` (K, 2) may be NaN, and `sharing` (K,) counts the photos that have each hit's exact geotag.
    """
    voters = np.flatnonzero(~np.isnan(positions[:, 0]))[: VOTING.voters]
    odds, positions, sharing = hits.odds[voters], positions[voters], sharing[voters]
    blocks = np.nan_to_num(hits.cues[voters, Cue.BLOCKS])
    apart_m = distance_m(positions[:, None], positions[None])
    near = apart_m < VOTING.cluster_m
    shares = 1 / np.maximum((_copies(hits.subset(voters)) & near).sum(axis=1), 1)
    # Weak votes add up like likelihoods. Strong ones grow slowly, so that several outvote one wrong geotag.
    votes = shares * np.logaddexp(0, odds) ** 2

    places: list[Estimate] = []
    free = np.ones(len(voters), np.bool_)
    while free.any() and len(places) < VOTING.max_places:
        support = (near @ (votes * free)) * free
        lead = int(np.argmax(near[support.argmax()] & free))
        against = apart_m[lead] > VOTING.rival_m
        strength, rival = np.sqrt([support.max(), (near @ (votes * against)).max()])
        witnesses = hits.subset(voters[near[lead]])
        terms = _terms(witnesses, strength, rival / strength, blocks[against].max(initial=0))
        # However well two places match, only one of them can be right.
        share = 1 / (1 + (rival / strength) ** 4)
        most = min(share, CONFIDENCE.most_per_strength * strength, _ceiling(witnesses))
        confidence = float(min(probability(np.dot(terms, coefficients)), most))
        weights = near[lead] * shares * np.exp(np.minimum(odds - odds[lead], 0))
        location = _location(positions, weights, sharing, confidence)
        places.append(Estimate(location=location, terms=terms, verified=bool(witnesses.verified.any())))
        free &= apart_m[lead] > VOTING.other_place_m
    return places


def _terms(witnesses: Hits, strength: float, rival: float, rival_blocks: float) -> PlaceTerms:
    """A hint changes none of these but the rival's, which it can only weaken."""
    cues = np.nan_to_num(witnesses.cues[0].astype(float))
    return PlaceTerms(
        constant=1,
        strength=np.log(strength),
        rival=rival,
        rival_blocks=np.log1p(rival_blocks / 3),
        geometry=np.log1p(witnesses.over_chance[witnesses.plausible].max(initial=0)),
        patches=np.log1p(cues[Cue.PATCHES]),
        crowding=np.log(crowding(witnesses.cues)[0]),
        variety=np.nan_to_num(1 - witnesses.cues[0, Cue.RIVAL_SIMILARITY]),
    )


def _ceiling(witnesses: Hits) -> float:
    if witnesses.verified.any():
        return CONFIDENCE.most
    poor = np.isnan(witnesses.cues[:, Cue.SIMILARITY]).all() or witnesses.cues[0, Cue.PLACES] < CONFIDENCE.few_places
    return CONFIDENCE.most_for_poor_guess if poor else CONFIDENCE.most_for_guess


def _location(
    positions: NDArray[np.float64], weights: NDArray[np.float64], sharing: NDArray[np.intp], confidence: float
) -> Location:
    vagueness_m = np.minimum(RADIUS.shared_geotag_m_each * sharing, RADIUS.max_shared_geotag_m)
    vagueness_m = np.where(sharing >= RADIUS.shared_geotag_photos, vagueness_m, RADIUS.base_m)
    weights = weights / vagueness_m**2
    centre = mean_position(positions, weights)
    spread_m = np.sqrt(np.average(distance_m(centre, positions) ** 2, weights=weights))
    radius_m = np.average(vagueness_m, weights=weights) + spread_m + RADIUS.guess_m * (1 - confidence)
    return Location(
        latitude=round(centre.latitude, 7),
        longitude=round(centre.longitude, 7),
        radius_m=round(float(radius_m)),
        confidence=round(confidence, 3),
    )


def _copies(hits: Hits) -> NDArray[np.bool_]:
    """(K, K): which hits are the same picture."""
    probes = np.array([[0.2, 0.2], [0.6, 0.2], [0.4, 0.6]], np.float32)
    verified, same = np.flatnonzero(hits.verified), np.eye(len(hits.rows), dtype=np.bool_)
    landed = np.array([project(hits.matches[k].homography, probes) for k in verified]).reshape(-1, probes.size)
    same[np.ix_(verified, verified)] |= (
        np.abs(landed[:, None] - landed[None]).max(axis=2, initial=0) < VOTING.copy_shift
    )
    for length in {len(photo.vector) for photo in hits.photos} - {0}:
        alike = np.flatnonzero([len(photo.vector) == length for photo in hits.photos])
        vectors = np.stack([hits.photos[k].vector for k in alike])
        same[np.ix_(alike, alike)] |= vectors @ vectors.T > WEIGHING.copy_similarity
    return same
