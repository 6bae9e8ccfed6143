"""Geo clusters: an overlapping cover of photos' positions by circles round real photos."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from search.common.geometry import EARTH_RADIUS_M, to_unit_vectors
from search.vision.scenes.kvq import cover

RADIUS_M = 2000.0
# Every photo is this near some centre, so that what stands round it is inside the same circle.
CORE_M = 1600.0
# One photo stands for each cell of this size, or a crowded square would cost the square of its photos.
CELL_M = 200.0


class Membership(NamedTuple):
    members: NDArray[np.int64]  # (M,) ascending indices of the photos within the radius
    at_home: NDArray[np.bool_]  # (M,) no other centre is nearer


def choose_centres(positions: NDArray[np.float64], kept: NDArray[np.float64]) -> NDArray[np.int64]:
    """Indices of the (N, 2) positions to add to the (K, 2) centres that stay. N or K may be 0."""
    points = _in_metres(positions)
    uncovered = np.flatnonzero(KDTree(_in_metres(kept)).query(points)[0] > CORE_M)
    _, firsts = np.unique(np.floor(points[uncovered] / CELL_M), axis=0, return_index=True)
    candidates = uncovered[firsts]
    tree = KDTree(points[candidates])
    near = tree.sparse_distance_matrix(tree, CORE_M - CELL_M * np.sqrt(3), output_type="ndarray")
    reach = csr_array((np.ones(len(near), bool), (near["i"], near["j"])), shape=(len(candidates), len(candidates)))
    return candidates[cover(reach)]


def memberships(positions: NDArray[np.float64], centres: NDArray[np.float64]) -> list[Membership]:
    """Which of the (N, 2) positions lie in the circle round each of the (K, 2) centres."""
    points, middles = _in_metres(positions), _in_metres(centres)
    home = np.asarray(KDTree(middles).query(points)[1])
    circles = KDTree(points).query_ball_point(middles, RADIUS_M, return_sorted=True)
    return [Membership(np.array(circle, np.int64), home[circle] == number) for number, circle in enumerate(circles)]


def near(
    latitudes: NDArray[np.float64], longitudes: NDArray[np.float64], spots: NDArray[np.float64], metres: float
) -> NDArray[np.int64]:
    """Ascending indices of the places, NaN for none, that are so near one of the (S, 2) spots. S may be 0."""
    band = np.degrees(1.01 * metres / EARTH_RADIUS_M)
    parallels = np.append(np.sort(spots[:, 0]), np.inf)
    maybe = np.flatnonzero(parallels[parallels[:-1].searchsorted(latitudes - band)] <= latitudes + band)
    points = _in_metres(np.column_stack([latitudes[maybe], longitudes[maybe]]))
    return maybe[np.asarray(KDTree(_in_metres(spots)).query(points)[0]) <= metres]


def _in_metres(positions: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points in space. Over two kilometres a chord is shorter than its great circle by a hundredth of a millimetre."""
    return to_unit_vectors(positions.reshape(-1, 2)) * EARTH_RADIUS_M
