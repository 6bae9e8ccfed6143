import numpy as np
import pytest

from search.common.geometry import Area, Position, distance_m, inside


@pytest.mark.parametrize("centre", [(0, 180), (89.99, 0), (-50, 5)])
@pytest.mark.parametrize("radius_m", [300, 5000, 3e7])
def test_inside_agrees_with_measuring_every_distance(centre, radius_m):
    positions = np.clip(np.random.default_rng(0).normal(centre, 0.01, (500, 2)), (-90, -360), (90, 360))
    positions[0] = np.nan
    found = inside(Area(Position(*centre), radius_m), positions)
    np.testing.assert_array_equal(found, distance_m(centre, positions) <= radius_m)
    assert found.any()
