import numpy as np
import pytest

from search.vision.matching.patches import REACH, grid_support


@pytest.mark.parametrize(("rows", "columns"), [(0, 0), (1, 9), (7, 5)])
def test_support_agrees_with_comparing_every_pair(rng, rows, columns):
    partners = rng.integers(-8, 24, rows * columns).clip(-1).astype(np.int32)
    here, there = np.indices((rows, columns)).reshape(2, -1).T, np.column_stack(np.divmod(partners, 6))

    def within(points, reach):
        return (np.abs(points[:, None] - points[None]) <= reach).all(axis=2)

    plain = within(here, REACH) & within(there - here, 1) & np.outer(partners >= 0, partners >= 0)
    np.testing.assert_array_equal(grid_support(partners, rows, columns, 6), plain.sum(axis=1))
