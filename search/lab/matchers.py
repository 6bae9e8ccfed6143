"""Every matcher, by name. Each is a way to propose matches followed by a way to verify them."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.lab.verifiers import verify_by_fast_spatial, verify_by_hough, verify_by_ransac
from search.vision.features.description import Description
from search.vision.matching.keypoints import (
    Matcher,
    Proposer,
    Tentative,
    Verifier,
    match_keypoints,
    mutual_matches,
    verify_by_hough_and_ransac,
)
from search.vision.matching.neighbours import mutual_neighbours, nearest
from search.vision.parameters import MATCHING

# Lowe's value. It carries over to codes, whose Hamming distance grows in step with the angle between descriptors.
MAX_RATIO = 0.8
SIGMA = 0.3  # in longer sides: about as far as a point is expected to move
SIGMA_BITS = MATCHING.max_sift_bits / 3  # so that likeness has all but vanished where matches are no longer accepted
MAX_FEATURES = 1000  # of each photo, strongest first, since the SVD takes cubic time
# For one pair with no other evidence. Unrelated photos seldom reach the first, but like windows on two buildings can.
WEAK_INLIERS = 12
STRONG_INLIERS = 40
STRONG_HOUGH_INLIERS = 80  # its inliers need share no surface, so every like window adds some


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
