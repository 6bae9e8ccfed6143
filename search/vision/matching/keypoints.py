"""Matches a pair of photos by their SIFT features: first those that look alike, then those that agree in geometry."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.kernels import kernel
from search.vision.matching.hough import hough_pyramid, largest_id
from search.vision.matching.neighbours import FAR, mutual_neighbours
from search.vision.matching.overlay import split_off_overlay
from search.vision.matching.ransac import lo_ransac
from search.vision.parameters import MATCHING, WEIGHING

Frames = NDArray[np.float32]  # (T, 3): one end of each tentative match. T may be 0
Ids = NDArray[np.int32]  # (T,): the features that those frames belong to; one may be in several matches
SEEDS = 8
MIN_SEED_STRENGTH = 1.0


class Tentative(NamedTuple):
    partners: NDArray[np.int32]  # (N,): each query feature's match in the photo, or -1
    nearest: NDArray[np.int32]  # (N,): from every query feature to its nearest in the photo, in bits


Proposer = Callable[[Description, Description], Tentative]  # a query and a photo


def mutual_matches(query: Description, photo: Description) -> Tentative:
    return Tentative(*mutual_neighbours(query.sift, photo.sift, MATCHING.max_sift_bits))


class Verdict(NamedTuple):
    strengths: NDArray[np.float32]  # (T,): how many other matches bear each one out
    inliers: NDArray[np.bool_]  # (T,): no two share a feature
    homography: NDArray[np.float64]  # (3, 3): from `a` to `b`


Verifier = Callable[[Frames, Frames, Ids, Ids], Verdict]  # a, b, a_ids and b_ids


def verify_by_hough_and_ransac(a: Frames, b: Frames, a_ids: Ids, b_ids: Ids) -> Verdict:
    strengths = hough_pyramid(a, b, a_ids, b_ids)
    homography, inliers = lo_ransac(a, b, _strongest(strengths), MATCHING.max_error)
    return Verdict(strengths, one_to_one(inliers, a_ids, b_ids), homography)


@kernel
def _strongest(strengths: NDArray[np.float32]) -> NDArray[np.intp]:
    left, seeds = strengths.copy(), np.empty(SEEDS, np.intp)
    for k in range(SEEDS):
        if not len(left) or left.max() < MIN_SEED_STRENGTH:
            return seeds[:k]
        seeds[k] = left.argmax()
        left[seeds[k]] = 0
    return seeds


@kernel
def one_to_one(inliers: NDArray[np.bool_], a_ids: Ids, b_ids: Ids) -> NDArray[np.bool_]:
    """Of the inliers that share a feature, the first."""
    kept = np.zeros(len(inliers), np.bool_)
    a_taken, b_taken = np.zeros(largest_id(a_ids) + 1, np.bool_), np.zeros(largest_id(b_ids) + 1, np.bool_)
    for i in range(len(inliers)):
        if inliers[i] and not a_taken[a_ids[i]] and not b_taken[b_ids[i]]:
            kept[i] = a_taken[a_ids[i]] = b_taken[b_ids[i]] = True
    return kept


@dataclass(frozen=True, kw_only=True, eq=False)
class KeypointMatch:
    nearest: NDArray[np.int32]  # (N,): from every query feature to its nearest in the photo, in bits
    overlay_ids: NDArray[np.int32]  # query features that matched without moving, and were dropped
    query_ids: NDArray[np.int32]  # (T,): the tentative matches
    photo_ids: NDArray[np.int32]  # (T,)
    strengths: NDArray[np.float32]  # (T,): how many other matches bear each one out
    inliers: NDArray[np.bool_]  # (T,)
    homography: NDArray[np.float64]  # (3, 3): from the query to the photo


Matcher = Callable[[Description, Description], KeypointMatch]  # a query and a photo


def match_keypoints(
    query: Description,
    photo: Description,
    *,
    propose: Proposer = mutual_matches,
    verify: Verifier = verify_by_hough_and_ransac,
) -> KeypointMatch:
    partners, nearest = propose(query, photo)
    query_ids, overlay_ids = split_off_overlay(partners, query.frames, query.extent, photo.frames, photo.extent)
    photo_ids = partners.take(query_ids)
    a, b = query.frames.take(query_ids, axis=0), photo.frames.take(photo_ids, axis=0)
    strengths, inliers, homography = verify(a, b, query_ids, photo_ids)
    return KeypointMatch(
        nearest=nearest,
        overlay_ids=overlay_ids,
        query_ids=query_ids,
        photo_ids=photo_ids,
        strengths=strengths,
        inliers=inliers,
        homography=homography,
    )


def are_copies(one: Description, other: Description) -> bool:
    return one.model == other.model and bool(one.vector @ other.vector > WEIGHING.copy_similarity)


def match_scenery(query: Description, photo: Description) -> KeypointMatch:
    """With the keypoints on scenery alone, unless the two are copies of one picture, which match whatever it shows."""
    if are_copies(query, photo):
        return match_keypoints(query, photo)
    own, theirs = query.scenery.keypoint_ids, photo.scenery.keypoint_ids
    match = match_keypoints(_with_keypoints(query, own), _with_keypoints(photo, theirs))
    nearest = np.full(len(query.sift), FAR, np.int32)
    nearest[own] = match.nearest
    return replace(
        match,
        nearest=nearest,
        overlay_ids=own.take(match.overlay_ids),
        query_ids=own.take(match.query_ids),
        photo_ids=theirs.take(match.photo_ids),
    )


def _with_keypoints(photo: Description, ids: NDArray[np.int32]) -> Description:
    return replace(photo, frames=photo.frames.take(ids, axis=0), sift=photo.sift.take(ids, axis=0))
