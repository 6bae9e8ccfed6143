import numpy as np
import pytest

from search.lab.detectors.affine import Ellipses, fit_ellipses, overlap, usable


def inside(axes, centre, x, y):
    return np.linalg.norm(np.linalg.solve(axes, np.stack([x - centre[0], y - centre[1]])), axis=0) <= 1


def random_axes(rng):
    return (np.eye(2) + rng.uniform(-0.4, 0.4, (2, 2))) * rng.uniform(15, 40)


@pytest.mark.parametrize("seed", range(8))
def test_overlap_agrees_with_counting_pixels(seed):
    rng = np.random.default_rng(seed)
    first, second, step = random_axes(rng), random_axes(rng), rng.uniform(-30, 30, 2)
    x, y = np.mgrid[-110:110, -110:110].reshape(2, -1)
    a, b = inside(first, (0, 0), x, y), inside(second, step, x, y)
    assert overlap(first, second, *step) == pytest.approx((a & b).sum() / (a | b).sum(), abs=0.01)


def test_ellipses_apart_do_not_overlap():
    assert overlap(np.eye(2), np.eye(2), 0.0, 5.0) == overlap(np.eye(2), np.eye(2), 5.0, 0.0) == 0


@pytest.mark.parametrize("seed", range(4))
def test_an_ellipse_is_recovered_upright_from_its_pixels(seed):
    axes = random_axes(np.random.default_rng(seed))
    x, y = np.mgrid[:200, :200].reshape(2, -1)
    x, y = np.stack([x, y])[:, inside(axes, (90.3, 104.6), x, y)]

    [centre], [fitted] = fit_ellipses(np.array([[len(x), x.sum(), y.sum(), x @ x, x @ y, y @ y]], float))

    np.testing.assert_allclose(centre, (90.3, 104.6), atol=0.1)
    assert overlap(axes, fitted, 0.0, 0.0) > 0.98
    assert fitted[0, 1] == 0


def test_specks_slivers_giants_and_repeats_are_not_usable():
    radii = {"good": (10, 10), "repeat": (11, 11), "speck": (2, 2), "sliver": (70, 7), "giant": (200, 200)}
    radii |= {"around it": (20, 20), "one too many": (40, 40)}
    ellipses = Ellipses(np.zeros((len(radii), 2)), np.array([np.diag(pair) for pair in radii.values()], float))
    np.testing.assert_allclose(usable(ellipses, 1_000_000, 2).radii, [10, 20])
