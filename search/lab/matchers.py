"""Every matcher, by name. Each is a way to propose matches followed by a way to verify them."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.kernels import kernel
from search.vision.matching.hough import hough_pyramid, transformation_cells
from search.vision.matching.keypoints import (
    Frames,
    Ids,
    Matcher,
    Proposer,
    Tentative,
    Verdict,
    Verifier,
    match_keypoints,
    mutual_matches,
    one_to_one,
    verify_by_hough_and_ransac,
)
from search.vision.matching.neighbours import mutual_neighbours, nearest
from search.vision.matching.ransac import MAX_SCALE_ERROR, TOLERANCES, lo_ransac
from search.vision.parameters import MATCHING

# Verifying.
REFINED = 8  # hypotheses, as many as the default matcher refines
MIN_SUPPORT = 3  # for a hypothesis to be worth refining, its own match included
FIRST_TOLERANCE = TOLERANCES[0]
RANDOM_SEEDS = 90  # enough to draw an inlier 99 times in 100 when one match in twenty is right
# For the Hough pyramid to call a match an inlier by itself. Chance lends each match a share of all the others.
MIN_STRENGTH = 3.0
CHANCE_SHARE = 0.03

# Proposing.
# Lowe's value. It carries over to codes, whose Hamming distance grows in step with the angle between descriptors.
MAX_RATIO = 0.8
SIGMA = 0.3  # in longer sides: about as far as a point is expected to move
SIGMA_BITS = MATCHING.max_sift_bits / 3  # so that likeness has all but vanished where matches are no longer accepted
MAX_FEATURES = 1000  # of each photo, strongest first, since the SVD takes cubic time

# For one pair with no other evidence. Unrelated photos seldom reach the first, but like windows on two buildings can.
WEAK_INLIERS = 12
STRONG_INLIERS = 40
STRONG_HOUGH_INLIERS = 80  # its inliers need share no surface, so every like window adds some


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
    """The homography (3, 3) from frames `a` to frames `b`, both (N, 3), with most inliers (N,). N may be 0.

    After Philbin et al. 2007: every match is a hypothesis, all are tried, and the best are refined. Frames are upright
    circles, so the transformation from one to the other is a shift and a change of scale.
    """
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


def ratio_matches(query: Description, photo: Description) -> Tentative:
    """Several query features may choose the same partner."""
    if len(photo.sift) < 2:  # there is no second best
        return mutual_matches(query, photo)
    indices, distances = nearest(query.sift, photo.sift, 2)
    best, second = distances.T
    return Tentative(np.where(best < MAX_RATIO * second, indices[:, 0], np.int32(-1)), best.copy())


def pair_by_svd(proximity: NDArray[np.float32]) -> NDArray[np.intp]:
    """The column (M,) that each row of an (M, N) matrix is paired with, or -1. M and N are at least 1."""
    from scipy.linalg import svd

    left, _, right = svd(proximity, full_matrices=False)
    pairing = left @ right  # every singular value replaced by 1
    columns = pairing.argmax(axis=1)
    return np.where(pairing.argmax(axis=0)[columns] == np.arange(len(columns)), columns, -1)


def spectral_matches(query: Description, photo: Description) -> Tentative:
    _, forward = mutual_neighbours(query.sift, photo.sift)
    _, backward = mutual_neighbours(photo.sift, query.sift)
    partners = np.full(len(forward), -1, np.int32)
    # A feature that is like nothing in the other photo could not be accepted, and would only slow the SVD.
    rows, columns = (np.flatnonzero(bits <= MATCHING.max_sift_bits)[:MAX_FEATURES] for bits in (forward, backward))
    if len(rows):
        bits = np.bitwise_count(query.sift[rows, None] ^ photo.sift[columns]).sum(axis=2, dtype=np.float32)
        moved = query.frames[rows, None, :2] - photo.frames[columns, :2]
        chosen = pair_by_svd(np.exp(-((moved**2).sum(axis=2) / SIGMA**2 + (bits / SIGMA_BITS) ** 2) / 2))
        paired = (chosen >= 0) & (bits[np.arange(len(rows)), chosen] <= MATCHING.max_sift_bits)
        partners[rows[paired]] = columns[chosen[paired]]
    return Tentative(partners, forward)


class NamedMatcher(NamedTuple):
    label: str
    match: Matcher
    strong_inliers: int = STRONG_INLIERS


def _joined(propose: Proposer, verify: Verifier) -> Matcher:
    return partial(match_keypoints, propose=propose, verify=verify)


DEFAULT_MATCHER = "hough-ransac"
MATCHERS = {
    DEFAULT_MATCHER: NamedMatcher("Hough pyramid and LO-RANSAC", match_keypoints),
    "hough": NamedMatcher("Hough pyramid alone", _joined(mutual_matches, verify_by_hough), STRONG_HOUGH_INLIERS),
    "ransac": NamedMatcher("LO-RANSAC alone", _joined(mutual_matches, verify_by_ransac)),
    "fast-spatial": NamedMatcher("Fast spatial matching", _joined(mutual_matches, verify_by_fast_spatial)),
    "ratio": NamedMatcher("Lowe’s ratio test", _joined(ratio_matches, verify_by_hough_and_ransac)),
    "spectral": NamedMatcher("Spectral matching", _joined(spectral_matches, verify_by_hough_and_ransac)),
}
