"""Other ways to tell which tentative matches agree in geometry.

In fast spatial matching (Philbin et al. 2007) every match is a hypothesis, all are tried, and the best are refined.
Frames are upright circles, so the transformation from one to the other is a shift and a change of scale.
"""

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel
from search.vision.matching.hough import hough_pyramid, transformation_cells
from search.vision.matching.keypoints import Frames, Ids, Verdict, one_to_one
from search.vision.matching.ransac import MAX_SCALE_ERROR, TOLERANCES, lo_ransac
from search.vision.parameters import MATCHING

REFINED = 8  # hypotheses, as many as the default matcher refines
MIN_SUPPORT = 3  # for a hypothesis to be worth refining, its own match included
FIRST_TOLERANCE = TOLERANCES[0]
RANDOM_SEEDS = 90  # enough to draw an inlier 99 times in 100 when one match in twenty is right
# For the Hough pyramid to call a match an inlier by itself. Chance lends each match a share of all the others.
MIN_STRENGTH = 3.0
CHANCE_SHARE = 0.03


@kernel
def hypothesis_support(a: NDArray[np.float32], b: NDArray[np.float32], max_error: float) -> NDArray[np.int32]:
    """How many (N,) of the matches between (N, 3) frames agree, in place and scale, with each one's transformation."""
    # Columns of float32 and a loop without branches let the compiler test a whole vector of matches at a time.
    ax, ay, bx, by = a[:, 0].copy(), a[:, 1].copy(), b[:, 0].copy(), b[:, 1].copy()
    scales = b[:, 2] / a[:, 2]
    support = np.empty(len(a), np.int32)
    for i in range(len(a)):
        scale = scales[i]
        shift_x, shift_y = bx[i] - scale * ax[i], by[i] - scale * ay[i]
        least, most = scale / np.float32(MAX_SCALE_ERROR), scale * np.float32(MAX_SCALE_ERROR)
        limit = np.float32(max_error**2) * scale
        count = np.float32(0)  # numba would widen an integer to 64 bits, and so halve the vector
        for j in range(len(a)):
            dx, dy = scale * ax[j] + shift_x - bx[j], scale * ay[j] + shift_y - by[j]
            agrees = (dx * dx + dy * dy < limit) & (least < scales[j]) & (scales[j] < most)
            count += np.float32(1) if agrees else np.float32(0)
        support[i] = count
    return support


@kernel
def fast_spatial(
    a: NDArray[np.float32], b: NDArray[np.float32], max_error: float
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The homography (3, 3) from frames `a` to frames `b`, both (N, 3), with most inliers (N,). N may be 0."""
    support = hypothesis_support(a, b, FIRST_TOLERANCE * max_error)
    seeds, count = np.empty(REFINED, np.intp), 0
    while count < min(REFINED, len(a)):
        best = support.argmax()
        if support[best] < MIN_SUPPORT:
            break
        seeds[count], support[best] = best, 0
        count += 1
    return lo_ransac(a, b, seeds[:count], max_error)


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


def _rigid(homography: NDArray[np.float64], inliers: NDArray[np.bool_], a_ids: Ids, b_ids: Ids) -> Verdict:
    inliers = one_to_one(inliers, a_ids, b_ids)
    return Verdict(inliers.astype(np.float32) * max(int(np.count_nonzero(inliers)) - 1, 0), inliers, homography)


def _shift_and_scale(a: Frames, b: Frames) -> NDArray[np.float64]:
    # The frames' own sizes count as spread, which gives even a single match a scale.
    a_spread, b_spread = (frames[:, :2].var(axis=0).sum() + (frames[:, 2] ** 2).mean() for frames in (a, b))
    scale = float(np.sqrt(b_spread / a_spread))
    x, y = b[:, :2].mean(axis=0) - scale * a[:, :2].mean(axis=0)
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])
