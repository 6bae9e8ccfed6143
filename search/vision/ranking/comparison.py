"""Compares a query with its shortlist, and boils each pair down to a few cues."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.keypoints import KeypointMatch, match_keypoints
from search.vision.matching.neighbours import nearest
from search.vision.matching.patches import Patches, match_patches
from search.vision.parameters import MATCHING, RIVALRY, WEIGHING
from search.vision.ranking.confusers import PhotoConfusers
from search.vision.ranking.rivals import group_places, leads_over_rivals, reach_of_rivals
from search.vision.threads import together


class Cue(IntEnum):
    SIMILARITY = 0  # of the global vectors
    PATCHES = 1  # distinctive patch matches that keep their arrangement, per hundred patches
    INLIERS = 2
    DISTINCTIVE_INLIERS = 3  # weighted against confusers, bursts and other places
    AGREEMENT = 4  # Hough pyramid score
    PLACES = 5  # on the shortlist; with few, a lead over other places says little
    RIVAL_SIMILARITY = 6  # that other places on the shortlist reach


@dataclass(frozen=True, eq=False)
class WeightedQuery:
    description: Description
    sift_weights: NDArray[np.float32]
    patch_weights: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Comparison:
    finalists: NDArray[np.intp]  # (K,), into the shortlist
    cues: NDArray[np.float32]  # (K, len(Cue)); those of DINOv2 are NaN for a pair with no model in common
    matches: list[KeypointMatch]


class _Looks(NamedTuple):
    """What the model says of the whole shortlist; zero for a photo that has no model in common with the query."""

    places: NDArray[np.intp]  # (K,)
    similarity: NDArray[np.float32]  # (K,)
    worth: NDArray[np.float32]  # (K, P)


def weigh_query(photo: Description, confusers: PhotoConfusers) -> WeightedQuery:
    """Weigh each feature down for being a confuser, for lying on one, and for being repeated."""
    patch_weights = confusers.weigh_patches(photo)
    repeats = (nearest(photo.sift, photo.sift, min(WEIGHING.max_burst, len(photo.sift)))[1] < WEIGHING.burst_bits).sum(
        axis=1
    )
    sift_weights = confusers.sift.weigh(photo.sift) / np.sqrt(repeats, dtype=np.float32)
    if photo.model:
        sift_weights *= patch_weights[photo.patch_under(photo.frames)]
    return WeightedQuery(photo, sift_weights, patch_weights)


def compare(
    query: WeightedQuery,
    photos: Sequence[Description],
    positions: NDArray[np.float64],
    confusers: PhotoConfusers,
    finalists: int,
) -> Comparison:
    """`photos` is the shortlist, best first and not empty, at (K, 2) `positions` that may be NaN.

    Only `finalists` of them are matched by SIFT too, which costs twice what patches do. Half of these are the head
    of the shortlist, and the rest have the best patches. The others serve as rivals.
    """
    described = query.description
    comparable = np.array([bool(photo.model) and photo.model == described.model for photo in photos])
    head, looks = together(
        lambda: [match_keypoints(described, photo) for photo in photos[: finalists // 2]],
        lambda: _looks(query, photos, comparable, positions, confusers),
    )
    promise = np.where(comparable, looks.worth.sum(axis=1), np.inf)
    promise[: len(head)] = np.inf
    kept = np.sort(np.argsort(-promise, kind="stable")[: max(finalists, np.isinf(promise).sum())])
    matches = head + [match_keypoints(described, photos[k]) for k in kept[len(head) :]]

    cues = np.full((len(kept), len(Cue)), np.nan, np.float32)
    cues[:, Cue.PLACES] = len(np.unique(looks.places))
    cues[:, [Cue.INLIERS, Cue.DISTINCTIVE_INLIERS, Cue.AGREEMENT]] = _keypoint_cues(query, matches, looks.places[kept])
    if comparable.any():
        rival = 1 - reach_of_rivals(
            1 - looks.similarity[comparable, None], looks.places[comparable], RIVALRY.max_unlikeness
        )
        covered = np.array([overlaid_patches(described, match) for match in matches])
        similarity = looks.similarity[kept]
        # The global vector cannot leave an overlay out, so under a large one it is no evidence.
        doubtful = covered.mean(axis=1) > WEIGHING.large_overlay
        cues[:, Cue.SIMILARITY] = np.where(doubtful, np.minimum(similarity, rival), similarity)
        cues[:, Cue.RIVAL_SIMILARITY] = rival
        cues[:, Cue.PATCHES] = 100 * (looks.worth[kept] * ~covered).mean(axis=1)
        for cue in (Cue.SIMILARITY, Cue.RIVAL_SIMILARITY, Cue.PATCHES):
            cues[~comparable[kept], cue] = np.nan
    return Comparison(kept, cues, matches)


def _looks(
    query: WeightedQuery,
    photos: Sequence[Description],
    comparable: NDArray[np.bool_],
    positions: NDArray[np.float64],
    confusers: PhotoConfusers,
) -> _Looks:
    described, alike = query.description, list(compress(photos, comparable))
    vectors = np.zeros((len(photos), len(described.vector)), np.float32)
    worth = np.zeros((len(photos), len(described.patches)), np.float32)
    if alike:
        vectors[comparable] = [photo.vector for photo in alike]
    places = group_places(positions, vectors)
    if alike:
        worth[comparable] = _patch_worth(query, alike, places[comparable], confusers)
    return _Looks(places, vectors @ described.vector, worth)


def overlaid_patches(query: Description, match: KeypointMatch) -> NDArray[np.bool_]:
    """(P,): the query's patches on or beside a watermark, stamp or frame that it shares with the photo."""
    covered = np.zeros(query.grid, np.uint8)
    if len(match.overlay_ids) >= WEIGHING.min_overlay_matches:
        covered.flat[query.patch_under(query.frames[match.overlay_ids])] = 1
        covered = np.asarray(cv2.dilate(covered, np.ones((3, 3), np.uint8)))
    return covered.ravel() > 0


def _keypoint_cues(
    query: WeightedQuery, matches: Sequence[KeypointMatch], places: NDArray[np.intp]
) -> NDArray[np.float64]:
    """(K, 3): inliers, distinctive inliers and agreement."""
    leads = leads_over_rivals(
        np.array([match.nearest for match in matches]), places, MATCHING.max_sift_bits, RIVALRY.full_sift_lead_bits
    )
    photo = np.repeat(np.arange(len(matches)), [len(match.query_ids) for match in matches])
    feature = np.concatenate([match.query_ids for match in matches])
    inlier = np.concatenate([match.inliers for match in matches])
    agreement = np.minimum(np.concatenate([match.strengths for match in matches]) / MATCHING.full_strength, 1)
    by_match = inlier, inlier * leads[photo, feature] * query.sift_weights[feature], agreement
    return np.column_stack([np.bincount(photo, each, len(matches)) for each in by_match])


def _patch_worth(
    query: WeightedQuery, photos: Sequence[Description], places: NDArray[np.intp], confusers: PhotoConfusers
) -> NDArray[np.float32]:
    """(K, P): what each of the query's patches adds to each photo's score."""
    patches = Patches.of(photos)
    matches = match_patches(query.description, patches)
    worth = leads_over_rivals(matches.nearest, places, MATCHING.max_patch_bits, RIVALRY.full_patch_lead_bits)
    worth *= np.minimum(matches.support.astype(np.float32) / MATCHING.full_support, 1)
    if confusers.model == query.description.model:
        worth *= confusers.patches.weigh(patches.codes, patches.starts)[patches.starts[:-1, None] + matches.partners]
    return worth * query.patch_weights
