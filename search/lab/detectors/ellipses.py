"""Ellipses that stand for regions of any shape: fitted by moments, and compared by overlap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel

REGION_SIGMAS = 2.0  # a region's mean radius over the scale of the SIFT feature that would describe the same window
MOMENTS = 6  # a region's sums of 1, x, y, x², xy and y²
MIN_RADIUS_PX = 3.0
MAX_AREA_SHARE = 0.05  # the descriptor's window around a larger region is as wide as the picture
MAX_ELONGATION = 6.0  # longer regions are pieces of lines, whose ends fall anywhere
MAX_SHARED = 0.6  # two regions that overlap by more would count as the same region in two photos
CHORDS = 32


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
