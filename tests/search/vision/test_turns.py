import numpy as np
import pytest

from search.vision.turns import Turn, turn_back, turn_pixels


@pytest.mark.parametrize("turn", [None, *Turn])
def test_a_point_turned_back_is_where_it_was(turn):
    pixels = np.zeros((4, 10, 3), np.uint8)
    pixels[1, 2] = 255
    turned = turn_pixels(pixels, turn)[..., 0]

    found = (np.argwhere(turned)[:, ::-1] + 0.5) / turned.shape[::-1]

    np.testing.assert_allclose(turn_back(found, turn), [[0.25, 0.375]])
