"""Upright RootSIFT (Lowe 2004; Arandjelović and Zisserman 2012) on a scale space blurred by OpenCV.

Photos are nearly always upright, and descriptors that assume so are more distinctive. OpenCV's own SIFT can only
give them by building its scale space twice, which takes three times as long as this.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Regions
from search.vision.features.histograms import SAMPLES, WINDOW_SIGMAS, root_sift
from search.vision.kernels import kernel

LAYERS = 3  # per octave
SIGMA = 1.6  # blur of an octave's first layer, in its own pixels
BORDER = 5


@dataclass(frozen=True, kw_only=True)
class SiftParams:
    max_features: int = 1000
    side_px: int = 880  # longer side of the finest octave
    max_enlargement: float = 2.0
    min_contrast: float = 0.006  # of the difference of Gaussians, where white is 1
    max_edge_ratio: float = 12.0


def extract_sift(pixels: NDArray[np.uint8], params: SiftParams) -> Regions:
    zoom = min(params.side_px / max(pixels.shape[:2]), params.max_enlargement)
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) / np.float32(255)
    sized = cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR if zoom > 0.7 else cv2.INTER_AREA)
    octaves = _scale_space(np.asarray(sized, np.float32), existing_sigma=0.5 * max(zoom, 1))
    found = [_extrema(octave, params.min_contrast, params.max_edge_ratio) for octave in octaves]
    points = np.concatenate([np.empty((0, 4), np.float32), *found])
    octave_of = np.repeat(np.arange(len(found)), [len(rows) for rows in found])
    strongest = np.argsort(-points[:, 3], kind="stable")[: params.max_features]
    points, octave_of = points[strongest], octave_of[strongest]

    descriptors = np.empty((len(points), 128), np.float32)
    for index, octave in enumerate(octaves):
        descriptors[octave_of == index] = root_sift(_patches(octave, points[octave_of == index]))
    frames = np.column_stack([points[:, :2], SIGMA * 2 ** (points[:, 2] / LAYERS)]) * 2.0 ** octave_of[:, None]
    frames[:, :2] += 0.5
    return Regions((frames / max(size)).astype(np.float32), descriptors)


def _scale_space(grey: NDArray[np.float32], *, existing_sigma: float) -> list[NDArray[np.float32]]:
    """One (LAYERS + 3, H, W) stack of ever more blurred images per octave."""
    sigmas = SIGMA * 2 ** (np.arange(LAYERS + 3) / LAYERS)
    steps = np.sqrt(np.diff(sigmas**2, prepend=existing_sigma**2))
    octaves: list[NDArray[np.float32]] = []
    while min(grey.shape) > 3 * BORDER:
        stack = np.empty((LAYERS + 3, *grey.shape), np.float32)
        stack[0] = grey
        for layer in range(1 if octaves else 0, LAYERS + 3):
            width = 2 * round(3 * steps[layer]) + 1
            cv2.GaussianBlur(stack[layer - 1] if layer else grey, (width, width), steps[layer], dst=stack[layer])
        octaves.append(stack)
        grey = stack[LAYERS, ::2, ::2]
    return octaves


@kernel
def _extrema(stack: NDArray[np.float32], min_contrast: float, max_edge_ratio: float) -> NDArray[np.float32]:
    """Rows of x, y, layer and contrast, for the extrema of the difference of Gaussians."""
    _, height, width = stack.shape
    found = np.empty((height * width // 16, 4), np.float32)
    count = 0
    floor = np.float32(0.8 * min_contrast)
    rows = np.empty((3, width), np.float32)
    is_peak = np.zeros(width, np.bool_)
    cube = np.empty((3, 3, 3), np.float32)
    for layer in range(1, LAYERS + 1):
        for y in range(BORDER - 2, height - BORDER):
            # Peaks within the layer are found a row at a time, without branches, so that it vectorises.
            above, level, below = rows[(y + 2) % 3], rows[y % 3], rows[(y + 1) % 3]
            coarse, fine = stack[layer + 1, y + 1], stack[layer, y + 1]
            for x in range(width):
                below[x] = coarse[x] - fine[x]
            if y < BORDER:
                continue
            for x in range(width - 2):
                a, b, c, d = above[x], above[x + 1], above[x + 2], level[x]
                e, f, g, h = level[x + 2], below[x], below[x + 1], below[x + 2]
                high, low = max(a, b, c, d, e, f, g, h, floor), min(a, b, c, d, e, f, g, h, -floor)
                is_peak[x + 1] = (level[x + 1] > high) | (level[x + 1] < low)
            for x in range(BORDER, width - BORDER):
                if is_peak[x] and count < len(found) and _is_extremum(stack, layer, y, x, cube):
                    dx, dy, dlayer, contrast = _refine(cube, max_edge_ratio)
                    if contrast >= min_contrast:
                        found[count, 0], found[count, 1] = x + dx, y + dy
                        found[count, 2], found[count, 3] = layer + dlayer, contrast
                        count += 1
    return found[:count].copy()


@kernel
def _is_extremum(stack: NDArray[np.float32], layer: int, y: int, x: int, cube: NDArray[np.float32]) -> bool:
    """Also fills `cube` with the differences of Gaussians around an extremum, signed to make it a maximum."""
    centre = stack[layer + 1, y, x] - stack[layer, y, x]
    sign = np.float32(1 if centre > 0 else -1)
    for k in range(3):
        for j in range(3):
            for i in range(3):
                value = sign * (stack[layer + k, y + j - 1, x + i - 1] - stack[layer + k - 1, y + j - 1, x + i - 1])
                if value > sign * centre:
                    return False
                cube[k, j, i] = value
    return True


@kernel
def _refine(cube: NDArray[np.float32], max_edge_ratio: float) -> tuple[float, float, float, float]:
    """The offset and height of the peak of a quadratic through the cube. An edge has no height."""
    centre = cube[1, 1, 1]
    gx, gy = (cube[1, 1, 2] - cube[1, 1, 0]) / 2, (cube[1, 2, 1] - cube[1, 0, 1]) / 2
    gs, ss = (cube[2, 1, 1] - cube[0, 1, 1]) / 2, cube[2, 1, 1] + cube[0, 1, 1] - 2 * centre
    xx, yy = cube[1, 1, 2] + cube[1, 1, 0] - 2 * centre, cube[1, 2, 1] + cube[1, 0, 1] - 2 * centre
    xy = (cube[1, 2, 2] - cube[1, 2, 0] - cube[1, 0, 2] + cube[1, 0, 0]) / 4
    determinant = xx * yy - xy * xy
    if ss >= 0 or (xx + yy) ** 2 * max_edge_ratio >= (max_edge_ratio + 1) ** 2 * determinant:
        return 0.0, 0.0, 0.0, 0.0
    dx = min(max((xy * gy - yy * gx) / determinant, -1.0), 1.0)
    dy = min(max((xy * gx - xx * gy) / determinant, -1.0), 1.0)
    return dx, dy, -gs / ss, centre + (gx * dx + gy * dy - gs * gs / ss) / 2


@kernel
def _patches(stack: NDArray[np.float32], points: NDArray[np.float32]) -> NDArray[np.float32]:
    """(N, SAMPLES + 2, SAMPLES + 2): the window around each point."""
    _, height, width = stack.shape
    patches = np.empty((len(points), SAMPLES + 2, SAMPLES + 2), np.float32)
    columns, across = np.empty(SAMPLES + 2, np.uint32), np.empty(SAMPLES + 2, np.float32)
    for n in range(len(points)):
        # Sampling one layer finer makes up for the blur that differences across two samples add.
        image = stack[max(int(points[n, 2] + 0.5) - 1, 0)]
        step = SIGMA * 2 ** (points[n, 2] / LAYERS) * WINDOW_SIGMAS / SAMPLES
        for i in range(SAMPLES + 2):
            x = min(max(points[n, 0] + (i - (SAMPLES + 1) / 2) * step, 0.0), width - 1.001)
            columns[i], across[i] = int(x), x - int(x)
        for j in range(SAMPLES + 2):
            y = min(max(points[n, 1] + (j - (SAMPLES + 1) / 2) * step, 0.0), height - 1.001)
            upper, lower, down = image[int(y)], image[int(y) + 1], np.float32(y - int(y))
            for i in range(SAMPLES + 2):
                left, right = columns[i], columns[i] + np.uint32(1)
                top = upper[left] + across[i] * (upper[right] - upper[left])
                patches[n, j, i] = top + down * (lower[left] + across[i] * (lower[right] - lower[left]) - top)
    return patches
