"""Outlining a scene's subject: what its photos agree on, which leaves out sky, crowds and traffic."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.keypoints import match_keypoints
from search.vision.parameters import SCORING

WITNESSES = 2
STRAY_SPACING = 3.0  # times the usual distance between points
Points = NDArray[np.floating]


def agreed_features(centre: Description, others: Sequence[Description]) -> NDArray[np.float32]:
    """(N, 3) frames of the centre's features that two other photos share, or one if there are no more."""
    votes = np.zeros(len(centre.sift), np.intp)
    for other in others:
        match = match_keypoints(centre, other)
        votes[match.query_ids[match.inliers]] += 1
    return centre.frames[votes >= (WITNESSES if len(others) > WITNESSES else 1)]


def hull(points: Points) -> Points:
    """(K, 2) corners round (N, 2) points; none if there are too few to mean anything."""
    if len(points) < SCORING.aligned_inliers:
        return points[:0]
    return np.asarray(cv2.convexHull(points.astype(np.float32)), np.float32).reshape(-1, 2)


def without_strays(points: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of (N, 2+) points. One chance match far from the rest would stretch a hull out to it."""
    if len(points) < 2 * SCORING.aligned_inliers:
        return points
    from scipy.spatial import KDTree  # slow to load, and a plain query never comes here

    spacing = KDTree(points[:, :2]).query(points[:, :2], [SCORING.aligned_inliers])[0][:, 0]
    return np.asarray(points[spacing <= STRAY_SPACING * np.median(spacing)])


def share_inside(points: Points, corners: Points) -> float:
    """Of (N, 2) points, in a hull. Either may be empty."""
    if not len(points) or not len(corners):
        return 0.0
    return float(np.mean([cv2.pointPolygonTest(corners, point, False) >= 0 for point in points.tolist()]))


def overlap(one: Points, other: Points) -> float:
    """The share of the smaller of two hulls that lies in the larger."""
    smaller = min(cv2.contourArea(one), cv2.contourArea(other))
    return float(cv2.intersectConvexConvex(one, other)[0] / smaller) if smaller else 0.0


def carry_frames(frames: NDArray[np.float32], homography: NDArray[np.floating]) -> NDArray[np.float32]:
    """(N, 3) of x, y and scale through a homography. What crosses its horizon would come out mirrored, and is NaN."""
    moved = np.column_stack([frames[:, :2], np.ones(len(frames))]) @ homography.T
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        growth = np.sqrt(np.linalg.det(homography) / moved[:, 2] ** 3)
        projected = np.column_stack([moved[:, :2] / moved[:, 2:], frames[:, 2] * growth]).astype(np.float32)
    projected[~np.isfinite(projected).all(axis=1)] = np.nan
    return projected


def carried_box(query: Description, photo: Description, homography: NDArray[np.float64]) -> list[float] | None:
    """The part of the photo that the whole query maps to, as x1, y1, x2, y2 in fractions. None if that is nowhere."""
    width, height = query.extent
    moved = homography @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    if not moved[2].min() * moved[2].max() > 0:  # the query reaches over the horizon
        return None
    corners = ((moved[:2] / moved[2]).T / photo.extent).clip(0, 1).round(4)
    start, end = corners.min(axis=0), corners.max(axis=0)
    return [*start.tolist(), *end.tolist()] if (start < end).all() else None
