import numpy as np
import pytest

from search.vision.scenes.outline import carry_frames


@pytest.mark.parametrize("sign", [1, -1])
def test_projecting_scales_a_feature_and_loses_what_is_past_the_horizon(sign):
    frames = np.array([[0, 0.5, 0.1], [1, 0.5, 0.1], [2, 0.5, 0.1]], np.float32)
    projected = carry_frames(frames, sign * np.array([[2, 0, 0], [0, 2, 0], [-1, 0, 1.0]]))
    np.testing.assert_allclose(projected[0], [0, 1, 0.2])
    assert np.isnan(projected[1:]).all()
