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
from search.vision.features.scenery import commonplace
from search.vision.matching.keypoints import KeypointMatch, match_scenery
from search.vision.matching.neighbours import nearest
from search.vision.matching.patches import match_patches
from search.vision.parameters import LOOKING, MATCHING, RIVALRY, WEIGHING
from search.vision.ranking.confusers import PhotoConfusers
from search.vision.ranking.rivals import group_places, leads_over_rivals, reach_of_rivals
from search.vision.threads import together


class Cue(IntEnum):
    SIMILARITY = 0  # of the global vectors
    RIVAL_SIMILARITY = 1  # that other places reach, on the shortlist or anywhere
    SCENERY = 2  # the share of the picture that it fills, in whichever of the two has less
    PATCHES = 3  # distinctive matches that keep their arrangement, per hundred patches
    INLIERS = 4
    DISTINCTIVE_INLIERS = 5  # weighted against confusers, bursts and other places
    RIVAL_INLIERS = 6  # that other places reach: many, where all are built alike
    BLOCKS = 7  # that a second look found, weighted by how clear their matches are
    PLACES = 8  # on the shortlist; with few, a lead over other places says little


@dataclass(frozen=True, eq=False)
class WeightedQuery:
    description: Description
    sift_weights: NDArray[np.float32]
    patch_weights: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Comparison:
    finalists: NDArray[np.intp]  # (K,), into the shortlist
    cues: NDArray[np.float32]  # (K, len(Cue)); NaN for those that need a model in common, or a second look
    matches: list[KeypointMatch]


class _Looks(NamedTuple):
    """What the model says of the whole shortlist; zero for a photo that has no model in common with the query."""

    places: NDArray[np.intp]  # (K,)
    similarity: NDArray[np.float32]  # (K,)
    worth: NDArray[np.float32]  # (K, P)


def weigh_query(photo: Description, confusers: PhotoConfusers) -> WeightedQuery:
    """Only scenery counts, and less so where it is a confuser or is repeated."""
    patch_weights, ids = confusers.weigh_patches(photo), photo.scenery.keypoint_ids
    codes, sift_weights = photo.sift[ids], photo.scenery.keypoint_weights.copy()
    repeats = (nearest(codes, codes, min(WEIGHING.max_burst, len(codes)))[1] < WEIGHING.burst_bits).sum(axis=1)
    sift_weights[ids] *= confusers.sift.weigh(codes) / np.sqrt(repeats, dtype=np.float32)
    return WeightedQuery(photo, sift_weights, patch_weights)


def compare(
    query: WeightedQuery,
    photos: Sequence[Description],
    positions: NDArray[np.float64],
    finalists: int,
    also: NDArray[np.bool_],
) -> Comparison:
    """`photos` is the shortlist, best first and not empty, at (K, 2) `positions` that may be NaN.

    Only `finalists` of them are matched by SIFT too, which costs twice what patches do. Half of these are the head
    of the shortlist, and the rest have the best patches. So are those marked `also`. The others serve as rivals.
    """
    described = query.description
    comparable = np.array([bool(photo.model) and photo.model == described.model for photo in photos])
    head, looks = together(
        lambda: [match_scenery(described, photo) for photo in photos[: finalists // 2]],
        lambda: _looks(query, photos, comparable, positions),
    )
    promise = np.where(comparable, looks.worth.sum(axis=1), np.inf)
    promise[: len(head)] = np.inf
    kept = np.union1d(
        np.argsort(-promise, kind="stable")[: max(finalists, np.isinf(promise).sum())], np.flatnonzero(also)
    )
    matches = head + [match_scenery(described, photos[k]) for k in kept[len(head) :]]

    cues = np.full((len(kept), len(Cue)), np.nan, np.float32)
    cues[:, Cue.PLACES] = len(np.unique(looks.places))
    cues[:, [Cue.INLIERS, Cue.DISTINCTIVE_INLIERS]] = _keypoint_cues(query, matches, looks.places[kept])
    by_chance = np.where(cues[:, [Cue.INLIERS]] < LOOKING.decisive_inliers, cues[:, [Cue.INLIERS]], 0)
    cues[:, Cue.RIVAL_INLIERS] = -reach_of_rivals(-by_chance, looks.places[kept], 0)
    if comparable.any():
        anywhere = (commonplace(described.model).vectors @ described.vector).max()
        unlikeness = 1 - looks.similarity[comparable, None], looks.places[comparable]
        rival = 1 - reach_of_rivals(*unlikeness, min(1 - anywhere, RIVALRY.max_unlikeness))[0]
        share = described.scenery.patch_weights.mean()
        for row, k, match in compress(zip(cues, kept, matches, strict=True), comparable[kept]):
            clear = ~overlaid_patches(described, match)
            # The global vector cannot leave an overlay out, so under a large one it is no evidence.
            doubtful = np.count_nonzero(clear) < (1 - WEIGHING.large_overlay) * len(clear)
            row[Cue.SIMILARITY] = min(looks.similarity[k], rival) if doubtful else looks.similarity[k]
            row[Cue.RIVAL_SIMILARITY] = rival
            row[Cue.SCENERY] = min(share, photos[k].scenery.patch_weights.sum() / len(photos[k].patches))
            row[Cue.PATCHES] = looks.worth[k] @ clear * 100 / len(clear)
    return Comparison(kept, cues, matches)


def _looks(
    query: WeightedQuery,
    photos: Sequence[Description],
    comparable: NDArray[np.bool_],
    positions: NDArray[np.float64],
) -> _Looks:
    described, alike = query.description, list(compress(photos, comparable))
    vectors = np.zeros((len(photos), len(described.vector)), np.float32)
    worth = np.zeros((len(photos), len(described.patches)), np.float32)
    if alike:
        vectors[comparable] = [photo.vector for photo in alike]
    places = group_places(positions, vectors)
    if alike:
        worth[comparable] = _patch_worth(query, alike, places[comparable])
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
    """(K, 2): inliers, and distinctive inliers."""
    leads = leads_over_rivals(
        np.array([match.nearest for match in matches]), places, MATCHING.max_sift_bits, RIVALRY.full_sift_lead_bits
    )
    photo = np.repeat(np.arange(len(matches)), [len(match.query_ids) for match in matches])
    feature = np.concatenate([match.query_ids for match in matches])
    inlier = np.concatenate([match.inliers for match in matches])
    by_match = inlier, inlier * leads[photo, feature] * query.sift_weights[feature]
    return np.column_stack([np.bincount(photo, each, len(matches)) for each in by_match])


def _patch_worth(query: WeightedQuery, photos: Sequence[Description], places: NDArray[np.intp]) -> NDArray[np.float32]:
    """(K, P): what each of the query's patches adds to each photo's score."""
    described = query.description
    matches = match_patches(described, photos)
    arranged = np.minimum(matches.support.astype(np.float32) / MATCHING.full_support, 1)
    anywhere = nearest(described.patches, commonplace(described.model).patches, RIVALRY.common_patches)[1].mean(axis=1)
    ceiling = np.minimum(anywhere, MATCHING.max_patch_bits)
    leads = leads_over_rivals(matches.nearest, places, ceiling, RIVALRY.full_patch_lead_bits)
    return np.asarray(arranged * leads * query.patch_weights)
