"""Mikolajczyk et al.'s (2005) measures of a detector, for two views related by a known homography."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.affine import Ellipses, overlap
from search.vision.kernels import kernel

MAX_OVERLAP_ERROR = 0.4
RADIUS_PX = 30  # regions are compared at this size, so that a detector gains nothing by making them large


class View(NamedTuple):
    size: tuple[int, int]  # width and height
    ellipses: Ellipses
    descriptors: NDArray[np.float32]  # (N, D), of unit length

    def first(self, count: int) -> "View":
        rows = np.arange(len(self.descriptors))[:count]
        return View(self.size, self.ellipses.take(rows), self.descriptors[rows])


class Scores(NamedTuple):
    """Per cent of the regions in the common part of the view that has fewer there."""

    repeatability: float
    matching: float


def score(first: View, second: View, homography: NDArray[np.float64]) -> Scores:
    brought_back = project(second.ellipses, np.linalg.inv(homography).astype(np.float64))
    left = first.ellipses.within(*first.size) & project(first.ellipses, homography).within(*second.size)
    right = second.ellipses.within(*second.size) & brought_back.within(*first.size)
    possible = min(left.sum(), right.sum())
    if not possible:
        return Scores(0, 0)
    seen = first.ellipses.take(left)
    overlaps = _overlaps(*seen, seen.radii, *brought_back.take(right))
    same = overlaps > 1 - MAX_OVERLAP_ERROR
    repeated = same[_one_to_one(overlaps * same)].sum()
    matched = same[_one_to_one(first.descriptors[left] @ second.descriptors[right].T)].sum()
    return Scores(100 * repeated / possible, 100 * matched / possible)


def project(ellipses: Ellipses, homography: NDArray[np.float64]) -> Ellipses:
    """Through the affine map that the homography is at each centre."""
    mapped = ellipses.centres @ homography[:, :2].T + homography[:, 2]
    centres = mapped[:, :2] / mapped[:, 2:]
    jacobians = (homography[:2, :2] - centres[:, :, None] * homography[2, :2]) / mapped[:, 2, None, None]
    return Ellipses(centres, jacobians @ ellipses.axes)


@kernel
def _overlaps(
    centres: NDArray[np.float64],
    axes: NDArray[np.float64],
    radii: NDArray[np.float64],
    other_centres: NDArray[np.float64],
    other_axes: NDArray[np.float64],
) -> NDArray[np.float32]:
    """(N, M). As in the protocol, both ellipses are resized about their own centres, which stay where they are."""
    overlaps = np.zeros((len(centres), len(other_centres)), np.float32)
    for row in range(len(centres)):
        shrink = radii[row] / RADIUS_PX
        for column in range(len(other_centres)):
            dx, dy = other_centres[column, 0] - centres[row, 0], other_centres[column, 1] - centres[row, 1]
            if dx * dx + dy * dy < (2 * RADIUS_PX) ** 2:
                overlaps[row, column] = overlap(axes[row], other_axes[column], dx * shrink, dy * shrink)
    return overlaps


def _one_to_one(likeness: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns paired greedily, most alike first, while any likeness is left."""
    rows, columns = np.arange(likeness.shape[0]), np.arange(likeness.shape[1])
    paired = [np.empty((2, 0), np.intp)]
    while likeness.any():
        # A greedy pass would take every mutual best pair, so they can all be taken at once.
        best = likeness.argmax(axis=1)
        mutual = np.flatnonzero(likeness.argmax(axis=0)[best] == np.arange(len(rows)))
        paired.append(np.stack([rows[mutual], columns[best[mutual]]]))
        rows, columns = np.delete(rows, mutual), np.delete(columns, best[mutual])
        likeness = np.delete(np.delete(likeness, mutual, axis=0), best[mutual], axis=1)
    rows, columns = np.hstack(paired)
    return rows, columns
