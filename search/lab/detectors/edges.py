"""Regions from single-scale edges (Rapantzikos, Avrithis and Kollias 2010).

The maxima of the distance from the edges lie inside regions. They are triangulated, and merged greedily along the
sides that cross the weakest edges, as more and more blur would merge them. A region is the convex hull of the free
space around a group of maxima, so a stray edge inside it or a gap in its outline does not undo it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.affine import MOMENTS, Ellipses, fit_ellipses
from search.lab.detectors.boundaries import gradient, root, strong
from search.vision.kernels import kernel

RAYS = 12  # from each maximum, to find the free space around it
REACH = 3.0  # of a ray, in distances from the maximum to its nearest edge
ALLOWANCES = 2.0 ** np.arange(-4, 6)  # one round of merging each, in strong edges times maxima
INNER_SHARE = 0.8  # a group crosses, with no allowance, edges this much as strong as the strongest it already holds


@dataclass(frozen=True, kw_only=True)
class EdgeParams:
    blur_px: float = 1.5
    min_strength: float = 0.1  # Canny's upper threshold, where a strong edge is 1; the lower is half of it
    min_distance_px: float = 2.0  # of a maximum from the edges
    max_maxima: int = 150  # in a region
    max_hulls: int = 3000


def find_edge_regions(grey: NDArray[np.uint8], params: EdgeParams) -> Ellipses:
    """The regions, best first: large ones whose outer edges are much stronger than their inner ones."""
    dx, dy = gradient(grey, params.blur_px)
    magnitudes = np.asarray(cv2.magnitude(dx, dy), np.float32)
    unit = strong(magnitudes)
    whole = 128  # Canny takes 16-bit integers
    upper = whole * unit * params.min_strength
    edges = cv2.Canny((dx * whole).astype(np.int16), (dy * whole).astype(np.int16), upper / 2, upper, L2gradient=True)
    distance = np.asarray(cv2.distanceTransform(cv2.bitwise_not(edges), cv2.DIST_L2, cv2.DIST_MASK_PRECISE), np.float32)
    points = _maxima(distance, params.min_distance_px)
    if not edges.any() or not len(points):
        return fit_ellipses(np.empty((0, MOMENTS)))
    sides = _triangulate(points, *grey.shape)
    discs = distance[points[:, 1], points[:, 0]].astype(np.float64) ** 2
    groups = _best_groups(sides, _crossings(magnitudes, points, sides) / unit, discs, params)
    rims = _rims(distance, points)
    hulls = [cv2.moments(cv2.convexHull(rims[members].reshape(-1, 2))) for members in groups]
    moments = [[hull[name] for name in ("m00", "m10", "m01", "m20", "m11", "m02")] for hull in hulls]
    found = fit_ellipses(np.reshape(moments, (-1, MOMENTS)))
    return found.take(found.within(grey.shape[1], grey.shape[0]))


def _maxima(distance: NDArray[np.float32], min_distance_px: float) -> NDArray[np.intp]:
    """(N, 2): x and y of the local maxima, with one for each level ridge and none on the picture's outline."""
    peaks = (distance >= cv2.dilate(distance, np.ones((3, 3), np.uint8))) & (distance >= min_distance_px)
    peaks[[0, -1]] = peaks[:, [0, -1]] = False
    y, x = np.nonzero(peaks)
    ridges = cv2.connectedComponents(peaks.view(np.uint8))[1][y, x]
    lengths = np.unique(ridges, return_counts=True)[1]
    middles = np.argsort(ridges, kind="stable")[np.cumsum(lengths) - (lengths + 1) // 2]
    return np.column_stack([x[middles], y[middles]])


def _triangulate(points: NDArray[np.intp], rows: int, columns: int) -> NDArray[np.intp]:
    """(E, 2): the sides of the Delaunay triangulation, which may be of one point or of points in a line."""
    subdivision = cv2.Subdiv2D((0, 0, columns, rows))
    subdivision.insert(points.astype(np.float32).tolist())
    ends = np.reshape(subdivision.getEdgeList(), (-1, 2, 2))
    ends = ends[((ends >= 0) & (ends < (columns, rows))).all(axis=(1, 2))].astype(np.intp)  # OpenCV adds far corners
    row_at = np.empty((rows, columns), np.intp)
    row_at[points[:, 1], points[:, 0]] = np.arange(len(points))
    sides: NDArray[np.intp] = row_at[ends[..., 1], ends[..., 0]]
    return sides


@kernel
def _crossings(
    magnitudes: NDArray[np.float32], points: NDArray[np.intp], sides: NDArray[np.intp]
) -> NDArray[np.float64]:
    """(E,): the strongest gradient that each side crosses."""
    weights = np.zeros(len(sides))
    for side in range(len(sides)):
        x, y = points[sides[side, 0]]
        dx, dy = points[sides[side, 1], 0] - x, points[sides[side, 1], 1] - y
        steps = max(abs(dx), abs(dy))
        for step in range(steps + 1):
            here = magnitudes[int(y + dy * step / steps + 0.5), int(x + dx * step / steps + 0.5)]
            weights[side] = max(weights[side], here)
    return weights


def _best_groups(
    sides: NDArray[np.intp], weights: NDArray[np.float64], discs: NDArray[np.float64], params: EdgeParams
) -> list[NDArray[np.intp]]:
    """The members of the best groups from all rounds of merging. `discs` is the free area around each maximum."""
    weakest = np.argsort(weights, kind="stable")
    sides, weights, count = sides[weakest], weights[weakest], len(discs)
    labels, sizes, inner = np.arange(count), np.ones(count, np.intp), np.zeros(count)
    sizes_before = np.zeros(count, np.intp)
    members, starts, lengths, merits = [], [], [], []
    for index, allowance in enumerate(ALLOWANCES):
        _merge(sides, weights, allowance, labels, sizes, inner)
        apart = labels[sides[:, 0]] != labels[sides[:, 1]]
        sides, weights = sides[apart], weights[apart]
        ends = labels[sides].ravel()
        outer = np.bincount(ends, weights.repeat(2), count) / np.maximum(np.bincount(ends, minlength=count), 1)
        merit = (outer - inner) * np.sqrt(np.bincount(labels, discs, count))
        new = (sizes != sizes_before) & (sizes <= params.max_maxima) & (merit > 0)
        members.append(np.argsort(labels, kind="stable"))
        starts.append((index * count + np.cumsum(sizes) - sizes)[new])
        lengths.append(sizes[new])
        merits.append(merit[new])
        sizes_before = sizes.copy()
    best = np.argsort(-np.concatenate(merits), kind="stable")[: params.max_hulls]
    everyone, spans = np.concatenate(members), np.column_stack([np.concatenate(starts), np.concatenate(lengths)])
    return [everyone[start : start + length] for start, length in spans[best].tolist()]


@kernel
def _merge(
    sides: NDArray[np.intp],
    weights: NDArray[np.float64],
    allowance: float,
    labels: NDArray[np.intp],
    sizes: NDArray[np.intp],
    inner: NDArray[np.float64],
) -> None:
    """One greedy round, weakest side first. The allowance is shared among a group's members, so small groups go first.

    Updates each maximum's label and, by label, each group's size and strongest inner edge.
    """
    for side in range(len(sides)):
        first, second = root(labels, sides[side, 0]), root(labels, sides[side, 1])
        if first != second and weights[side] <= min(
            INNER_SHARE * inner[first] + allowance / sizes[first],
            INNER_SHARE * inner[second] + allowance / sizes[second],
        ):
            labels[second] = first
            sizes[first], sizes[second] = sizes[first] + sizes[second], 0
            inner[first] = max(inner[first], inner[second], weights[side])
    for member in range(len(labels)):
        labels[member] = root(labels, member)


@kernel
def _rims(distance: NDArray[np.float32], points: NDArray[np.intp]) -> NDArray[np.float32]:
    """(N, RAYS, 2): where rays from each maximum meet an edge, or pass closest to one before the space widens again."""
    rows, columns = distance.shape
    rims = np.empty((len(points), RAYS, 2), np.float32)
    for ray in range(RAYS):
        dx, dy = np.cos(2 * np.pi * ray / RAYS), np.sin(2 * np.pi * ray / RAYS)
        for point in range(len(points)):
            x, y = points[point]
            length = narrowest = distance[y, x]
            for step in range(int(length) - 1, int(REACH * length)):
                u, v = round(x + dx * step), round(y + dy * step)
                if not (0 <= u < columns and 0 <= v < rows) or distance[v, u] > narrowest + 0.5:
                    break
                if distance[v, u] < narrowest:
                    narrowest, length = distance[v, u], step
                if narrowest <= 1:
                    length += narrowest
                    break
            rims[point, ray, 0], rims[point, ray, 1] = x + dx * length, y + dy * length
    return rims
