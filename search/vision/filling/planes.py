"""Relates another photo to the one being mended, and finds the planes that lie behind a hole as homographies to it.

Features outside the paint give the epipolar geometry, after which three matches fix a plane. Triples near the hole
propose planes, and the ring of pixels around it judges them, so a plane with few features on it, such as the ground,
can still win.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.features.extraction import describe_by_sift
from search.vision.features.sift import SiftParams
from search.vision.filling.holes import Hole, grow
from search.vision.filling.smoothing import Floats, Mask, blur
from search.vision.matching.keypoints import match_keypoints
from search.vision.turns import Turn, turn_back, turn_pixels

Matrices = NDArray[np.float64]  # (K, 3, 3)

# Relating two photos.
RICH_SIFT = SiftParams(max_features=4000, side_px=1280, max_enlargement=2.0, min_contrast=0.004)
MIN_STRENGTH = 1.0  # by Hough pyramid matching
MIN_MATCHES = 35
MIN_AGREEMENT = 0.06  # of the matches; about 0.03 agree by chance
MIN_OFF_PLANE = 12
EPIPOLAR_ERROR_PX = 1.5
PLANE_ERROR_PX = 3.0
COMPARING_BLUR_PX = 1.5
MOST_FINER = 2.0  # than the mended photo; a finer view is shrunk to suit a small photo or a panorama

# Finding planes.
PROPOSALS = 200
NEAREST_MATCHES = (6, 12, 24, 60, 150)  # a triple is drawn from so many
PATCHES = 48
PATCH_RADIUS_PX = 6
PATCH_STEP_PX = 3
NOISE = 8.0  # variance of grey levels that means nothing
JITTERS_PX = (12.0, 6.0, 3.0, 1.5)
JITTERED = 40
MOST_PLANES = 2
MIN_GAIN = 0.06  # in mean likeness, for a further plane
HEAD_START = 0.005
MOST_ZOOM = 4.0
MOST_STRETCH = 3.0


@dataclass(frozen=True, kw_only=True, eq=False)
class SourceView:
    """Another photo of the scene. Coordinates are in pixels, and matrices lead from the mended photo to this one."""

    source: int  # what the caller knows it by
    pixels: NDArray[np.uint8]  # (H, W, 3) RGB
    grey: Floats  # (H, W), blurred
    here: NDArray[np.float64]  # (N, 2): matched points in the mended photo
    there: NDArray[np.float64]  # (N, 2)
    main_plane: NDArray[np.float64]  # (3, 3) homography
    fundamental: NDArray[np.float64] | None  # (3, 3); none if the matches determine none


def soft_grey(pixels: NDArray[np.uint8]) -> Floats:
    return blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), COMPARING_BLUR_PX)


def describe_around(pixels: NDArray[np.uint8], painted: Mask, turn: Turn | None) -> tuple[Description, Floats]:
    """The unpainted features of the photo as turned upright, and their (N, 2) places in its own pixels."""
    turn = None if turn == Turn.RESTORED else turn  # that would lose the fine detail that a fill is lined up by
    described = describe_by_sift(turn_pixels(pixels, turn), RICH_SIFT)
    size = np.array(painted.shape[::-1])
    places = turn_back(described.frames[:, :2] / described.extent, pixels, turn) * size - 0.5
    columns, rows = np.clip(places.round(), 0, size - 1).astype(np.intp).T
    clear = ~painted[rows, columns]
    kept = replace(described, frames=described.frames[clear], sift=described.sift[clear])
    return kept, places[clear].astype(np.float32)


def relate(photo: Description, places: Floats, source: int, pixels: NDArray[np.uint8]) -> SourceView | None:
    """Matches another photo to the one being mended. None if too few matches fit one rigid scene."""
    other = describe_by_sift(pixels, RICH_SIFT)
    match = match_keypoints(photo, other)
    strong = match.strengths >= MIN_STRENGTH
    if strong.sum() < MIN_MATCHES:
        return None
    here = places[match.query_ids[strong]].astype(np.float64)
    there = other.frames[match.photo_ids[strong], :2].astype(np.float64) * max(pixels.shape[:2]) - 0.5
    plane, fitting = cv2.findHomography(here, there, cv2.RANSAC, PLANE_ERROR_PX, maxIters=500)
    if plane is None:
        return None
    on_plane = np.asarray(fitting, np.bool_).ravel()
    spread_here, spread_there = (np.linalg.norm(points[on_plane].std(axis=0)) for points in (here, there))
    if spread_there > MOST_FINER * spread_here:
        height, width = (round(side * spread_here / spread_there) + 1 for side in pixels.shape[:2])
        smaller = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        return relate(photo, places, source, np.asarray(smaller)) if smaller.size < pixels.size else None
    fundamental, agreed = _epipolar_geometry(here, there, on_plane)
    if agreed.sum() < MIN_MATCHES or agreed.mean() < MIN_AGREEMENT:
        return None
    return SourceView(
        source=source,
        pixels=pixels,
        grey=soft_grey(pixels),
        here=here[agreed],
        there=there[agreed],
        main_plane=np.asarray(plane, np.float64),
        fundamental=fundamental,
    )


def _epipolar_geometry(
    here: NDArray[np.float64], there: NDArray[np.float64], on_plane: Mask
) -> tuple[NDArray[np.float64] | None, Mask]:
    """The fundamental matrix and its matches. A flat scene, or a camera that only turned, determines none."""
    with suppress(cv2.error):  # which is how OpenCV reports a perfectly flat one
        fundamental, agreed = cv2.findFundamentalMat(here, there, cv2.USAC_ACCURATE, EPIPOLAR_ERROR_PX, 0.999, 3000)
        if fundamental is not None and np.count_nonzero(agreed.ravel()[~on_plane]) >= MIN_OFF_PLANE:
            return np.asarray(fundamental, np.float64), np.asarray(agreed, np.bool_).ravel()
    return None, on_plane


@dataclass(frozen=True, kw_only=True, eq=False)
class Plane:
    homography: NDArray[np.float64]  # (3, 3), from the mended photo to the view
    likeness: float  # over the ring, up to 1
    zoom: float  # the view's pixels to one of the photo's, at the hole


class Ring:
    """Small patches around a hole, by which homographies are judged."""

    def __init__(self, hole: Hole, grey: Floats) -> None:
        whole = ~grow(np.pad(~hole.known, 1, constant_values=True), PATCH_RADIUS_PX + 1)[1:-1, 1:-1]
        centres = hole.points(whole & hole.ring)
        centres = centres[np.random.default_rng(0).permutation(len(centres))[:PATCHES]]
        steps = np.arange(-PATCH_RADIUS_PX, PATCH_RADIUS_PX + 1, PATCH_STEP_PX)
        points = (centres[:, None] + np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)).astype(np.intp)
        patches = grey[points[..., 1], points[..., 0]]
        self.patches = patches - patches.mean(axis=1, keepdims=True)  # (P, S)
        self.points = _homogeneous(points.reshape(-1, 2)).T.astype(np.float32)  # (3, P * S)
        height, width = hole.inside.shape
        self.corners = _homogeneous(hole.corner + np.array([[0, 0], [width, 0], [0, height], [width, height]]))
        self.outline = hole.points(hole.known & (hole.distance_px < 2))[::8]

    def likeness(self, homographies: Matrices, view: SourceView) -> Floats:
        """(K, P), from 0 to 1: how well each patch's structure is matched. A patch out of view scores 0."""
        x, y, w = (homographies.astype(np.float32) @ self.points).transpose(1, 0, 2)
        seen = cv2.remap(view.grey, x / w, y / w, cv2.INTER_LINEAR, borderValue=(np.nan,))
        patches = seen.reshape(len(homographies), *self.patches.shape)
        patches = patches - patches.mean(axis=2, keepdims=True)
        shared = 2 * np.einsum("kps,ps->kp", patches, self.patches)
        total = np.einsum("kps,kps->kp", patches, patches) + (self.patches**2).sum(axis=1)
        noise = NOISE * self.patches.shape[1]
        return np.asarray(np.nan_to_num((shared + noise / 2) / (total + noise)).clip(0) ** 2, np.float32)

    def stretches(self, homographies: Matrices) -> NDArray[np.float64]:
        """(K, 2): the most and the least that each enlarges the middle of the window."""
        x, y, w = (homographies @ self.corners.mean(axis=0)).T
        moved = np.column_stack([x / w, y / w])[:, :, None] * homographies[:, None, 2, :2]
        return np.linalg.svd((homographies[:, :2, :2] - moved) / w[:, None, None], compute_uv=False)

    def plausible(self, homographies: Matrices) -> Matrices:
        """The homographies that neither fold the window nor smear it."""
        depths = homographies[:, 2] @ self.corners.T
        homographies = homographies[(depths * depths[:, :1] > 0).all(axis=1)]
        most, least = self.stretches(homographies).T
        modest: NDArray[np.bool_] = (most < MOST_ZOOM) & (least > 1 / MOST_ZOOM) & (most < MOST_STRETCH * least)
        return homographies[modest]


def find_planes(ring: Ring, view: SourceView) -> list[Plane]:
    """The plane that best explains the ring, then any that explains much of the rest."""
    if not len(ring.patches):
        return []
    rng = np.random.default_rng(0)
    proposals = ring.plausible(np.concatenate([view.main_plane[None], _propose(ring, view, rng)]))
    if not len(proposals):
        return []
    scores = ring.likeness(proposals, view)
    explained = np.zeros(len(ring.patches), np.float32)
    planes: list[Plane] = []
    for _ in range(MOST_PLANES):
        best = _best(scores, explained)
        homography, score = proposals[best], scores[best]
        for jitter_px in JITTERS_PX if view.fundamental is not None else ():
            tried = np.concatenate([homography[None], ring.plausible(_jitter(homography, jitter_px, ring, view, rng))])
            tried_scores = ring.likeness(tried, view)
            best = _best(tried_scores, explained)
            homography, score = tried[best], tried_scores[best]
        if planes and (score - explained).clip(0).mean() < MIN_GAIN:
            break
        explained = np.maximum(explained, score)
        zoom = float(np.sqrt(ring.stretches(homography[None]).prod()))
        planes.append(Plane(homography=homography, likeness=float(score.mean()), zoom=zoom))
    return planes


def _best(scores: Floats, explained: Floats) -> int:
    """The first has a head start, so that a blank ring does not choose a plane by its noise."""
    totals = np.maximum(scores, explained).mean(axis=1)
    totals[0] += HEAD_START
    return int(totals.argmax())


def _homogeneous(points: NDArray[np.number]) -> NDArray[np.float64]:
    return np.column_stack([points, np.ones(len(points))]).astype(np.float64)


def _epipole(view: SourceView) -> NDArray[np.float64]:
    return np.asarray(np.linalg.svd(np.asarray(view.fundamental))[0][:, 2], np.float64)


def _propose(ring: Ring, view: SourceView, rng: np.random.Generator) -> Matrices:
    """Hartley and Zisserman's result 13.6: H = [e']ₓF - e'vᵀ, where each match gives one equation for v."""
    if view.fundamental is None:
        return np.empty((0, 3, 3))
    order = np.linalg.norm(view.here[:, None] - ring.outline, axis=2).min(axis=1).argsort()
    here, there, epipole = _homogeneous(view.here[order]), _homogeneous(view.there[order]), _epipole(view)
    base = np.cross(epipole, view.fundamental.T).T
    towards = np.cross(there, epipole)
    parallax = (np.cross(there, here @ base.T) * towards).sum(axis=1) / ((towards**2).sum(axis=1) + 1e-12)
    pools = np.minimum(rng.choice(NEAREST_MATCHES, (PROPOSALS, 1)), len(here))
    triples = rng.integers(0, pools, (PROPOSALS, 3))
    normals = np.linalg.pinv(here[triples]) @ parallax[triples][..., None]
    return np.asarray(base - epipole[:, None] * normals.transpose(0, 2, 1), np.float64)


def _jitter(
    homography: NDArray[np.float64], by_px: float, ring: Ring, view: SourceView, rng: np.random.Generator
) -> Matrices:
    """Nearby planes: the window's corners slide about this far along their epipolar lines."""
    epipole, corners = _epipole(view), ring.corners @ homography.T
    speeds = np.linalg.norm(epipole[:2] - corners[:, :2] / corners[:, 2:] * epipole[2], axis=1) / np.abs(corners[:, 2])
    slides = rng.normal(0, by_px, (JITTERED, 4)) / (speeds.mean() + 1e-12)
    normals = slides @ np.linalg.pinv(ring.corners).T
    return np.asarray(homography + epipole[:, None] * normals[:, None], np.float64)
