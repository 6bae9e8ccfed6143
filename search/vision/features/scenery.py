"""Scenery is what stays in a place: everything but the sky, bare ground and things that move.

A linear probe tells it from a patch's code, so it needs neither the pixels nor a collection to learn from.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes, by_byte
from search.vision.kernels import kernel

KINDS = ("fixed", "moving", "sky", "ground")
NEIGHBOUR_SHARE = 0.15  # that the patch on either side has in a patch's verdict
CERTAIN = 250
NO_WEIGHT, FULL_WEIGHT = 50, 175  # the stored format depends on the first

Chances = NDArray[np.uint8]  # (rows, columns): of each patch being fixed, out of CERTAIN


class Scenery(NamedTuple):
    """Weights run from 0 to 1. Without a model, every keypoint has 1."""

    patch_weights: NDArray[np.float32]  # (P,)
    keypoint_weights: NDArray[np.float32]  # (N,)
    patch_ids: NDArray[np.int32]  # of those with any weight
    keypoint_ids: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Commonplace:
    """What ships for each model, from benchmarks/fit_scenery.py."""

    probe: NDArray[np.float32]  # (bytes, 256, kinds): what each value of each byte of a code adds to each kind's logit
    bias: NDArray[np.float32]  # (kinds,)
    patches: Codes  # typical patches of scenery: a match that is no closer than these could be found anywhere
    vectors: NDArray[np.float32]  # typical global vectors, likewise


@cache
def commonplace(model: str) -> Commonplace:
    with np.load(Path(__file__).with_name("commonplace") / f"{model}.npz") as stored:
        probe = stored["probe"].astype(np.float32)
        table = np.stack([by_byte(kind) for kind in probe[:-1].T], axis=2)
        return Commonplace(table, probe[-1], stored["patches"], stored["vectors"].astype(np.float32))


def chances_of_scenery(model: str, patches: Codes, grid: tuple[int, int]) -> Chances:
    if not model:
        return np.empty(grid, np.uint8)
    known = commonplace(model)
    return _chances(patches.view(np.uint8), *grid, known.probe, known.bias)


def has_weight(chances: Chances) -> NDArray[np.bool_]:
    return chances.ravel() > NO_WEIGHT


def find_scenery(chances: Chances, points: NDArray[np.float32]) -> Scenery:
    """`points` (N, 2) are the keypoints, in fractions of the width and height."""
    grid = chances.astype(np.float32)
    on_patches = _weights(grid.ravel())
    on_points = _weights(_interpolate(grid, points)) if grid.size else np.ones(len(points), np.float32)
    ids = (np.flatnonzero(weights).astype(np.int32) for weights in (on_patches, on_points))
    return Scenery(on_patches, on_points, *ids)


def _weights(chances: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(((chances - NO_WEIGHT) / (FULL_WEIGHT - NO_WEIGHT)).clip(0, 1), np.float32)


@kernel
def _chances(
    codes: NDArray[np.uint8], rows: int, columns: int, probe: NDArray[np.float32], bias: NDArray[np.float32]
) -> Chances:
    logits = np.zeros((len(codes), len(KINDS)), np.float32)
    for i in range(len(codes)):
        for byte in range(codes.shape[1]):
            for kind in range(len(KINDS)):
                logits[i, kind] += probe[byte, codes[i, byte], kind]
    shares = (NEIGHBOUR_SHARE, 1 - 2 * NEIGHBOUR_SHARE, NEIGHBOUR_SHARE)
    chances, smooth = np.empty((rows, columns), np.uint8), np.empty(len(KINDS), np.float32)
    for y, x in np.ndindex(rows, columns):
        smooth[:] = bias
        for j, i in np.ndindex(3, 3):
            beside = min(max(y + j - 1, 0), rows - 1) * columns + min(max(x + i - 1, 0), columns - 1)
            for kind in range(len(KINDS)):
                smooth[kind] += shares[j] * shares[i] * logits[beside, kind]
        total = 1.0
        for kind in range(1, len(KINDS)):
            total += np.exp(min(smooth[kind] - smooth[0], 30))
        chances[y, x] = round(CERTAIN / total)
    return chances


@kernel
def _interpolate(grid: NDArray[np.float32], points: NDArray[np.float32]) -> NDArray[np.float32]:
    """Bilinearly, so that a keypoint on the skyline is not lost to the sky's patch."""
    rows, columns = grid.shape
    values = np.empty(len(points), np.float32)
    for n in range(len(points)):
        x, y = min(max(points[n, 0] * columns - 0.5, 0), columns - 1), min(max(points[n, 1] * rows - 0.5, 0), rows - 1)
        left, top = int(x), int(y)
        right, bottom = min(left + 1, columns - 1), min(top + 1, rows - 1)
        upper = grid[top, left] + (x - left) * (grid[top, right] - grid[top, left])
        lower = grid[bottom, left] + (x - left) * (grid[bottom, right] - grid[bottom, left])
        values[n] = upper + (y - top) * (lower - upper)
    return values
