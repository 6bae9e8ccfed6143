"""The second half of a matcher: which tentative matches agree in geometry. Frames in, a verdict out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel
from search.vision.matching.fast_spatial import fast_spatial
from search.vision.matching.hough import hough_pyramid, largest_id, transformation_cells
from search.vision.matching.ransac import lo_ransac
from search.vision.parameters import MATCHING

Frames = NDArray[np.float32]  # (T, 3): one end of each tentative match. T may be 0
Ids = NDArray[np.int32]  # (T,): the features that those frames belong to; one may be in several matches

SEEDS = 8
MIN_SEED_STRENGTH = 1.0
RANDOM_SEEDS = 90  # enough to draw an inlier 99 times in 100 when one match in twenty is right
# For the Hough pyramid to call a match an inlier by itself. Chance lends each match a share of all the others.
MIN_STRENGTH = 3.0
CHANCE_SHARE = 0.03


class Verdict(NamedTuple):
    strengths: NDArray[np.float32]  # (T,): how many other matches bear each one out
    inliers: NDArray[np.bool_]  # (T,): no two share a feature
    homography: NDArray[np.float64]  # (3, 3): from `a` to `b`


Verifier = Callable[[Frames, Frames, Ids, Ids], Verdict]  # a, b, a_ids and b_ids


def verify_by_hough(a: Frames, b: Frames, a_ids: Ids, b_ids: Ids) -> Verdict:
    """The inliers may lie on several surfaces. The homography is only the shift and scale of the strongest cell."""
    strengths = hough_pyramid(a, b, a_ids, b_ids)
    inliers, homography = strengths >= MIN_STRENGTH + CHANCE_SHARE * len(a), np.eye(3)
    if inliers.any():
        cells = transformation_cells(a, b)
        peak = cells == cells[strengths.argmax()]
        homography = _shift_and_scale(a[peak], b[peak])
    return Verdict(strengths, inliers, homography)


def verify_by_ransac(a: Frames, b: Frames, a_ids: Ids, b_ids: Ids) -> Verdict:
    seeds = np.random.default_rng(0).permutation(len(a))[:RANDOM_SEEDS]
    return _rigid(*lo_ransac(a, b, seeds, MATCHING.max_error), a_ids, b_ids)


def verify_by_fast_spatial(a: Frames, b: Frames, a_ids: Ids, b_ids: Ids) -> Verdict:
    return _rigid(*fast_spatial(a, b, MATCHING.max_error), a_ids, b_ids)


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


def _rigid(homography: NDArray[np.float64], inliers: NDArray[np.bool_], a_ids: Ids, b_ids: Ids) -> Verdict:
    inliers = one_to_one(inliers, a_ids, b_ids)
    return Verdict(inliers.astype(np.float32) * max(int(np.count_nonzero(inliers)) - 1, 0), inliers, homography)


@kernel
def one_to_one(inliers: NDArray[np.bool_], a_ids: Ids, b_ids: Ids) -> NDArray[np.bool_]:
    """Of the inliers that share a feature, the first."""
    kept = np.zeros(len(inliers), np.bool_)
    a_taken, b_taken = np.zeros(largest_id(a_ids) + 1, np.bool_), np.zeros(largest_id(b_ids) + 1, np.bool_)
    for i in range(len(inliers)):
        if inliers[i] and not a_taken[a_ids[i]] and not b_taken[b_ids[i]]:
            kept[i] = a_taken[a_ids[i]] = b_taken[b_ids[i]] = True
    return kept


def _shift_and_scale(a: Frames, b: Frames) -> NDArray[np.float64]:
    # The frames' own sizes count as spread, which gives even a single match a scale.
    a_spread, b_spread = (frames[:, :2].var(axis=0).sum() + (frames[:, 2] ** 2).mean() for frames in (a, b))
    scale = float(np.sqrt(b_spread / a_spread))
    x, y = b[:, :2].mean(axis=0) - scale * a[:, :2].mean(axis=0)
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])
