import cv2
import numpy as np
import pytest
from scipy.spatial import Delaunay

from search.lab.detectors.affine import overlap
from search.lab.detectors.edges import EdgeParams, _crossings, _merge, _triangulate, find_edge_regions


def test_the_triangulation_agrees_with_scipy_away_from_the_hull(rng):
    points = np.column_stack([rng.permutation(900)[:200], rng.permutation(700)[:200]])
    plain = {frozenset(np.delete(corners, n)) for corners in Delaunay(points).simplices for n in range(3)}
    sides = set(map(frozenset, _triangulate(points, 700, 900)))
    assert sides <= plain
    assert len(sides) > 0.97 * len(plain)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_points_in_a_line_are_joined_in_a_chain(count):
    sides = _triangulate(np.array([(10 + 9 * n, 20) for n in range(count)]), 50, 70)
    assert sorted(np.sort(sides).tolist()) == [[n, n + 1] for n in range(count - 1)]


def test_a_side_weighs_as_much_as_the_strongest_edge_that_it_crosses():
    magnitudes = np.zeros((30, 30), np.float32)
    magnitudes[:, 10], magnitudes[:, 20] = 3, 7
    points = np.array([(2, 2), (5, 28), (15, 9), (27, 25)])
    weights = _crossings(magnitudes, points, np.array([(0, 1), (0, 2), (3, 0), (2, 1)]))
    assert weights.tolist() == [0, 3, 7, 3]


def test_a_lone_maximum_crosses_an_edge_that_stops_a_large_group():
    sides, weights = np.array([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]), np.array([0, 0, 0, 0.5, 0.5])
    labels, sizes = np.arange(6), np.ones(6, np.intp)
    _merge(sides, weights, 1.0, labels, sizes, np.zeros(6))
    assert (labels.tolist(), sizes.tolist()) == ([0, 0, 0, 0, 4, 4], [4, 0, 0, 0, 2, 0])


def test_faint_edges_across_a_region_do_not_undo_it():
    grey = np.full((300, 400), 30, np.uint8)
    cv2.ellipse(grey, (200, 150), (50, 32), 0, 0, 360, 220, -1, cv2.LINE_AA)
    grey[:, 200:] -= grey[:, 200:] // 5
    grey[150:] -= grey[150:] // 5

    centres, axes = find_edge_regions(grey, EdgeParams())

    assert max(overlap(np.diag([50.0, 32]), axes[n], *centres[n] - (200, 150)) for n in range(5)) > 0.85
