"""Lays one photo over another of the same view, taken long before, and finds the rectangle that both fill."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.blocks import Edges, Grey, match_blocks
from search.vision.matching.keypoints import match_scenery
from search.vision.matching.ransac import project
from search.vision.ranking.second_look import look_at_pair
from search.vision.scenes.outline import hull

MAX_ERROR = 0.007  # of a point that lines up, in longer sides of the old photo
MIN_POINTS = 14  # well over what verifies a match, since they must also fix a perspective
MIN_SHARED = 0.15  # of the old photo's area
MIN_SPREAD = 0.05  # of the shared area, that the points enclose
MOST_ENLARGEMENT = 4.0  # of the newer photo, anywhere
GRID = 128  # cells each way, on which the shared rectangle is sought
Points = NDArray[np.float32]


class Overlay(NamedTuple):
    """Lengths are in longer sides of each photo."""

    homography: NDArray[np.float64]  # (3, 3), from the old photo to the newer
    box: tuple[float, float, float, float]  # left, top, right and bottom of what both show, in the old photo
    points: int  # that line up
    merit: float  # grows with the points, and with how much of the old photo they and the box cover


def overlay(old: Description, old_grey: Grey, new: Description, new_grey: Grey) -> Overlay | None:
    """None unless enough points line up, over enough of the picture."""
    match = match_scenery(old, new)
    here, there = old.frames[match.query_ids[match.inliers], :2], new.frames[match.photo_ids[match.inliers], :2]
    if old.model and old.model == new.model:
        edges = Edges.of(old, old_grey)
        _, blocks = look_at_pair(edges, new, new_grey, match)
        if first := _fit(np.vstack([here, blocks.here]), np.vstack([there, blocks.there])):
            blocks = match_blocks(edges, new, new_grey, first[0])  # a better start finds more, further out
        here, there = np.vstack([here, blocks.here]), np.vstack([there, blocks.there])
    if not (fitted := _fit(here, there)) or len(fitted[1]) < MIN_POINTS:
        return None
    homography, points = fitted
    left, top, right, bottom = box = _shared_box(homography, old.extent, new.extent)
    shared, enclosed = (right - left) * (bottom - top), cv2.contourArea(hull(points).astype(np.float32))
    if shared < MIN_SHARED * np.prod(old.extent) or enclosed < MIN_SPREAD * shared:
        return None
    return Overlay(homography, box, len(points), float(np.sqrt(len(points) * enclosed) * shared))


def _fit(here: Points, there: Points) -> tuple[NDArray[np.float64], Points] | None:
    """The homography from (N, 2) points to their partners, and those of `here` that agree with it."""
    if len(here) < MIN_POINTS // 2:
        return None
    back, agree = cv2.findHomography(there, here, cv2.RANSAC, MAX_ERROR)
    if back is None or not np.linalg.det(back):
        return None
    homography, points = np.linalg.inv(back), here[agree.ravel() > 0]
    return homography / (homography[2] @ (*points.mean(axis=0), 1)), points


def _shared_box(
    homography: NDArray[np.float64], old_extent: tuple[float, float], new_extent: tuple[float, float]
) -> tuple[float, float, float, float]:
    """Trims the side that has most to lose, until the newer photo fills the rest without being smeared or mirrored."""
    xs, ys = (np.linspace(0, side, GRID + 1) for side in old_extent)
    grid = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2).astype(np.float32)
    landed, depth = project(homography, grid), grid @ homography[2, :2] + homography[2, 2]
    sharp = (depth > 0) & (np.linalg.det(homography) * MOST_ENLARGEMENT**2 > depth**3)
    bare = ~(sharp & ((landed >= 0) & (landed <= new_extent)).all(axis=1)).reshape(GRID + 1, GRID + 1)
    sides = [0, 0, GRID, GRID]
    while sides[0] < sides[2] and sides[1] < sides[3]:
        left, top, right, bottom = sides
        inside = bare[top : bottom + 1, left : right + 1]
        shares = [edge.mean() for edge in (inside[:, 0], inside[0], inside[:, -1], inside[-1])]
        if not max(shares):
            break
        worst = int(np.argmax(shares))
        sides[worst] += 1 if worst < 2 else -1
    return float(xs[sides[0]]), float(ys[sides[1]]), float(xs[sides[2]]), float(ys[sides[3]])


def overlaid_pixels(
    old: NDArray[np.uint8], new: NDArray[np.uint8], laid: Overlay
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """What both (H, W, 3) photos show, at one size: the old one only cut out, and the newer one warped onto it."""
    old_side, new_side = max(old.shape[:2]), max(new.shape[:2])
    left, top, right, bottom = (round(side * old_side) for side in laid.box)
    cut = old[top:bottom, left:right]
    from_cut = np.array([[1, 0, left + 0.5], [0, 1, top + 0.5], [0, 0, old_side]])
    to_new = np.array([[new_side, 0, -0.5], [0, new_side, -0.5], [0, 0, 1]]) @ laid.homography @ from_cut
    middle = project(to_new / old_side, (np.eye(3, 2, k=-1) + np.divide(cut.shape[1::-1], 2)).astype(np.float32))
    if (step_px := float(np.linalg.norm(middle[1:] - middle[0], axis=1).min())) > 1.5:  # warping alone would alias
        new = np.asarray(cv2.GaussianBlur(new, (0, 0), 0.4 * step_px))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(new, to_new, cut.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cut, np.asarray(warped)
