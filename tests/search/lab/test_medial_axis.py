import cv2
import numpy as np
import pytest

from search.lab.detectors.medial import decompose, medial_axis, weighted_distance


def walls(mask):
    return np.where(mask, 1000, 0).astype(np.float32)


@pytest.mark.parametrize("shape", [(1, 1), (1, 17), (23, 1), (31, 40)])
@pytest.mark.parametrize("spread", [3, 100, 3000])
def test_the_distance_map_agrees_with_trying_every_source(rng, shape, spread):
    cost = rng.uniform(0, spread, shape).astype(np.float32)
    y, x = np.indices(shape)
    plain = (np.hypot(y[..., None] - y.ravel(), x[..., None] - x.ravel()) + cost.ravel()).min(axis=2)

    height, sources = weighted_distance(cost)

    source_x, source_y = sources.transpose(2, 0, 1)
    np.testing.assert_allclose(height, np.hypot(x - source_x, y - source_y) + cost[source_y, source_x], rtol=1e-5)
    np.testing.assert_allclose(height, plain, atol=0.25)  # a star's arm can be too thin for the grid
    assert np.isclose(height, plain, rtol=1e-5).mean() > 0.98


def test_the_axis_of_a_corridor_is_its_middle():
    free = np.zeros((21, 50), bool)
    free[4:15] = True
    axis = medial_axis(*weighted_distance(walls(free)))
    np.testing.assert_array_equal(axis, np.indices(free.shape)[0] == 9)


def test_two_rooms_are_parted_at_their_door():
    free = np.zeros((60, 100), np.uint8)
    cv2.circle(free, (30, 30), 21, 1, -1)
    cv2.circle(free, (68, 30), 21, 1, -1)
    height, sources = weighted_distance(walls(free))

    parts = decompose(height, medial_axis(height, sources))

    left, right = parts[30, 30], parts[30, 68]
    assert len({0, left, right}) == 3
    assert (parts[22:39, 20:47] == left).all()
    assert (parts[22:39, 52:78] == right).all()


def test_level_ground_has_no_parts():
    assert not decompose(np.ones((20, 30), np.float32), np.zeros((20, 30), bool)).any()
