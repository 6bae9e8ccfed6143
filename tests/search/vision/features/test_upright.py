import numpy as np
import pytest

from search.engine.describing import describe
from search.engine.weights import fetch_weights
from search.vision.turns import is_surely_upright


@pytest.mark.parametrize("quarters", range(4))
def test_only_an_upright_photo_is_surely_upright(facade, quarters):
    if not fetch_weights().ready:
        pytest.skip("the model's weights cannot be fetched")
    assert is_surely_upright(describe(np.ascontiguousarray(np.rot90(facade, quarters)))) == (quarters == 0)


def test_without_the_model_no_photo_is(features, random_frames, random_codes):
    assert not is_surely_upright(features(random_frames(9), random_codes(9)))
