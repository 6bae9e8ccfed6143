"""Affine regions: ellipses fitted by moments to regions of any shape, compared by overlap, and described by RootSIFT.

Each ellipse is warped to a circle before it is described, so a slanted view describes it alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Regions
from search.vision.features.histograms import SAMPLES, WINDOW_SIGMAS, root_sift
from search.vision.kernels import kernel

# Fitting and choosing ellipses.
REGION_SIGMAS = 2.0  # a region's mean radius over the scale of the SIFT feature that would describe the same window
MOMENTS = 6  # a region's sums of 1, x, y, x², xy and y²
MIN_RADIUS_PX = 3.0
MAX_AREA_SHARE = 0.05  # the descriptor's window around a larger region is as wide as the picture
MAX_ELONGATION = 6.0  # longer regions are pieces of lines, whose ends fall anywhere
MAX_SHARED = 0.6  # two regions that overlap by more would count as the same region in two photos
CHORDS = 32  # into which an overlap is cut to measure it

# Describing them.
FINE = 2 * (SAMPLES + 4)  # side of a patch as it is cut: twice as fine as it is described, with room for the blur
BLUR_SAMPLES = 0.75  # with the pyramid's own blur, about what SIFT's patches have
DIRECTIONS = 36  # in which the dominant gradient is looked for


class Ellipses(NamedTuple):
    """In pixels, where the centre of the first pixel is (0, 0). N may be 0."""

    centres: NDArray[np.float64]  # (N, 2): x and y
    axes: NDArray[np.float64]  # (N, 2, 2): each maps the unit circle to its ellipse

    @property
    def radii(self) -> NDArray[np.float64]:
        """(N,): of the circles with the same areas."""
        radii: NDArray[np.float64] = np.sqrt(np.abs(np.linalg.det(self.axes)))
        return radii

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Ellipses":
        return Ellipses(self.centres[rows], self.axes[rows])

    def within(self, width: int, height: int) -> NDArray[np.bool_]:
        """(N,): which lie wholly inside a picture."""
        reach = np.linalg.norm(self.axes, axis=2)
        inside = (self.centres - reach > -0.5) & (self.centres + reach < (width - 0.5, height - 0.5))
        return np.asarray(inside.all(axis=1))


def fit_ellipses(moments: NDArray[np.float64]) -> Ellipses:
    """The ellipses with the same (N, MOMENTS) as regions of some area. Their axes keep the vertical vertical."""
    _, x, y, xx, xy, yy = (moments / moments[:, :1]).T
    covariances = np.stack([xx - x * x, xy - x * y, xy - x * y, yy - y * y], axis=1).reshape(-1, 2, 2)
    # A pixel has a spread of its own, which also gives a line of pixels some width.
    return Ellipses(np.column_stack([x, y]), 2 * np.linalg.cholesky(covariances + np.eye(2) / 12))


def usable(ellipses: Ellipses, area_px: int, count: int) -> Ellipses:
    """The first `count` that are not specks, slivers, much of a picture of this area, or repeats of an earlier one."""
    radii = ellipses.radii
    stretch = (ellipses.axes**2).sum(axis=(1, 2)) / radii**2  # the elongation plus its inverse
    sized = (radii >= MIN_RADIUS_PX) & (np.pi * radii**2 <= MAX_AREA_SHARE * area_px)
    fit = ellipses.take(sized & (stretch < MAX_ELONGATION + 1 / MAX_ELONGATION))
    return fit.take(unrepeated(fit.centres, fit.axes, fit.radii, count))


@kernel
def unrepeated(
    centres: NDArray[np.float64], axes: NDArray[np.float64], radii: NDArray[np.float64], count: int
) -> NDArray[np.intp]:
    """The first `count` rows that overlap no row already taken by more than MAX_SHARED."""
    kept = np.empty(min(count, len(centres)), np.intp)
    taken = 0
    for row in range(len(centres)):
        if taken == len(kept):
            break
        for other in kept[:taken]:
            dx, dy = centres[other, 0] - centres[row, 0], centres[other, 1] - centres[row, 1]
            if dx * dx + dy * dy < 4 * radii[row] ** 2 and overlap(axes[row], axes[other], dx, dy) > MAX_SHARED:
                break
        else:
            kept[taken] = row
            taken += 1
    return kept[:taken]


@kernel
def overlap(first: NDArray[np.float64], second: NDArray[np.float64], dx: float, dy: float) -> float:
    """Intersection over union of two ellipses, from their (2, 2) axes and the step from the first to the second."""
    # Ratios of areas survive the map that makes the first a unit circle, which is then cut into chords.
    determinant = first[0, 0] * first[1, 1] - first[0, 1] * first[1, 0]
    p, q = first[1, 1] / determinant, -first[0, 1] / determinant
    r, s = -first[1, 0] / determinant, first[0, 0] / determinant
    a, b = p * second[0, 0] + q * second[1, 0], p * second[0, 1] + q * second[1, 1]
    c, d = r * second[0, 0] + s * second[1, 0], r * second[0, 1] + s * second[1, 1]
    x, y = p * dx + q * dy, r * dx + s * dy
    area, tall = abs(a * d - b * c), c * c + d * d
    top, bottom = max(-1.0, y - np.sqrt(tall)), min(1.0, y + np.sqrt(tall))
    step, shared = max(bottom - top, 0.0) / CHORDS, 0.0
    for chord in range(CHORDS):
        level = top + (chord + 0.5) * step
        circle = np.sqrt(max(1 - level * level, 0.0))
        middle = x + (level - y) * (a * c + b * d) / tall
        half = area / tall * np.sqrt(max(tall - (level - y) ** 2, 0.0))
        shared += max(min(circle, middle + half) - max(-circle, middle - half), 0.0) * step
    return float(shared / (np.pi * (1 + area) - shared))


Finder = Callable[[NDArray[np.uint8]], Ellipses]  # from (H, W) grey to candidates, best first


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
