import numpy as np
import pytest

from benchmarks.repeatability import View, _one_to_one, project, score
from search.lab.detectors.affine import Ellipses


def circles(*rows, descriptors=None):
    rows = np.array(rows, float)
    looks = np.eye(8, dtype=np.float32)[descriptors or list(range(len(rows)))]
    return View((1000, 1000), Ellipses(rows[:, :2].copy(), rows[:, 2, None, None] * np.eye(2)), looks)


@pytest.mark.parametrize("radius", [4, 30, 200])
@pytest.mark.parametrize(("shift", "growth", "repeated"), [(11, 1, 100), (13, 1, 0), (0, 1.27, 100), (0, 1.31, 0)])
def test_the_tolerance_is_the_same_for_every_size(radius, shift, growth, repeated):
    first, second = circles((500, 500, radius)), circles((500 + shift, 500, radius * growth))
    assert score(first, second, np.eye(3)) == (repeated, repeated)


def test_a_region_is_repeated_once_only():
    first, second = circles((100, 100, 9), (101, 100, 9)), circles((100, 100, 9), (700, 700, 9))
    assert score(first, second, np.eye(3)).repeatability == 50


def test_regions_outside_the_common_part_do_not_count():
    first, second = circles((100, 100, 9), (900, 100, 9)), circles((400, 100, 9), (50, 100, 9))
    assert score(first, second, np.array([[1.0, 0, 300], [0, 1, 0], [0, 0, 1]])) == (100, 100)


def test_a_repeated_region_that_looks_like_another_is_no_match():
    rows = (100, 100, 9), (300, 100, 9), (500, 100, 9), (700, 100, 9)
    assert score(circles(*rows), circles(*rows, descriptors=[0, 1, 3, 2]), np.eye(3)) == (100, 50)


def test_a_small_ellipse_is_projected_as_its_points_are():
    homography = np.array([[0.9, 0.2, 30], [-0.1, 1.1, 5], [4e-4, -2e-4, 1]])
    centres, axes = project(circles((300, 200, 0.1)).ellipses, homography)
    x, y, w = homography @ (300.1, 200, 1)
    np.testing.assert_allclose(centres[0] + axes[0, :, 0], (x / w, y / w), atol=1e-4)


def test_pairing_agrees_with_taking_the_best_pair_again_and_again():
    likeness = np.random.default_rng(7).random((9, 13), np.float32)
    left, plain = likeness.copy(), set()
    while left.any():
        row, column = np.unravel_index(left.argmax(), left.shape)
        plain.add((row, column))
        left[row] = left[:, column] = 0
    assert set(zip(*_one_to_one(likeness), strict=True)) == plain
