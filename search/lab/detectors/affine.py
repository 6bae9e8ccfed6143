"""Affine regions described by RootSIFT: each ellipse is warped to a circle, so a slanted view describes it alike."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.ellipses import REGION_SIGMAS, Ellipses, usable
from search.vision.features.description import Regions
from search.vision.features.histograms import SAMPLES, WINDOW_SIGMAS, root_sift

Finder = Callable[[NDArray[np.uint8]], Ellipses]  # from (H, W) grey to candidates, best first

FINE = 2 * (SAMPLES + 4)  # side of a patch as it is cut: twice as fine as it is described, with room for the blur
BLUR_SAMPLES = 0.75  # with the pyramid's own blur, about what SIFT's patches have
DIRECTIONS = 36


@dataclass(frozen=True, kw_only=True)
class AffineParams:
    max_features: int = 1000
    max_area_px: int = 800_000  # a larger photo is reduced to this, which bounds the time
    min_area_px: int = 300_000  # a smaller one is enlarged towards this
    max_enlargement: float = 2.0
    upright: bool = True  # otherwise each region is turned to its dominant gradient


def extract_affine(pixels: NDArray[np.uint8], find: Finder, params: AffineParams) -> Regions:
    height, width = pixels.shape[:2]
    area = min(max(height * width, params.min_area_px), params.max_area_px)
    zoom = min(np.sqrt(area / (height * width)), params.max_enlargement)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    sized = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA), np.uint8)
    return describe_ellipses(sized, usable(find(sized), sized.size, params.max_features), upright=params.upright)


def describe_ellipses(grey: NDArray[np.uint8], ellipses: Ellipses, *, upright: bool) -> Regions:
    pyramid = [grey.astype(np.float32)]
    while min(pyramid[-1].shape) > FINE:
        pyramid.append(np.asarray(cv2.pyrDown(pyramid[-1]), np.float32))
    if not upright:
        ellipses = Ellipses(ellipses.centres, ellipses.axes @ _dominant_turns(_patches(pyramid, ellipses)))
    radii = ellipses.radii
    frames = np.column_stack([ellipses.centres + 0.5, radii / REGION_SIGMAS]) / max(grey.shape)
    shapes = ellipses.axes / radii[:, None, None]
    return Regions(frames.astype(np.float32), root_sift(_patches(pyramid, ellipses)), shapes.astype(np.float32))


def outlines(regions: Regions, side_px: int) -> Ellipses:
    """Any detector's regions, in a picture whose longer side is `side_px`."""
    frames = regions.frames.astype(np.float64) * side_px
    shapes = np.eye(2) if regions.shapes is None else regions.shapes
    return Ellipses(frames[:, :2] - 0.5, REGION_SIGMAS * frames[:, 2, None, None] * shapes)


def _patches(pyramid: list[NDArray[np.float32]], ellipses: Ellipses) -> NDArray[np.float32]:
    """(N, SAMPLES + 2, SAMPLES + 2), blurred after the warp so that the blur too is the same from every side."""
    fine_step = WINDOW_SIGMAS / SAMPLES / REGION_SIGMAS / 2  # in radii
    levels = np.clip(np.log2(ellipses.radii * fine_step).round(), 0, len(pyramid) - 1).astype(np.intp)
    steps = ellipses.axes * fine_step
    corners = ellipses.centres - steps.sum(axis=2) * (FINE - 1) / 2
    warps = np.dstack([steps, corners]) / 2.0 ** levels[:, None, None]
    fine = np.empty((len(warps), FINE, FINE), np.float32)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for patch, level, warp in zip(fine, levels, warps, strict=True):
        cv2.warpAffine(pyramid[level], warp, (FINE, FINE), patch, flags, cv2.BORDER_REPLICATE)
    blur = np.exp(-(((_centred(FINE) / 2 - _centred(SAMPLES + 2)[:, None]) / BLUR_SAMPLES) ** 2) / 2)
    blur = (blur / blur.sum(axis=1, keepdims=True)).astype(np.float32)
    patches: NDArray[np.float32] = blur @ fine @ blur.T
    return patches


def _dominant_turns(patches: NDArray[np.float32]) -> NDArray[np.float64]:
    """(N, 2, 2): the rotations from the x axis to each patch's commonest gradient."""
    dx, dy = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2], patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    window = np.exp(-((_centred(SAMPLES) / (SAMPLES / 5)) ** 2) / 2)
    rows = np.arange(len(patches))
    bins = np.rint(np.arctan2(dy, dx) * DIRECTIONS / (2 * np.pi)).astype(np.intp) % DIRECTIONS
    weights = np.hypot(dx, dy) * np.outer(window, window)
    votes = np.bincount((bins + DIRECTIONS * rows[:, None, None]).ravel(), weights.ravel(), DIRECTIONS * len(rows))
    smooth = votes.reshape(-1, DIRECTIONS)
    for _ in range(4):
        smooth = np.roll(smooth, 1, axis=1) + smooth + np.roll(smooth, -1, axis=1)
    best = smooth.argmax(axis=1)
    before, peak, after = (smooth[rows, (best + step) % DIRECTIONS] for step in (-1, 0, 1))
    angles = (best + (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-9)) * 2 * np.pi / DIRECTIONS
    return np.stack([np.cos(angles), -np.sin(angles), np.sin(angles), np.cos(angles)], axis=1).reshape(-1, 2, 2)


def _centred(count: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64) - (count - 1) / 2
