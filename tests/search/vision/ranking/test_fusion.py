import numpy as np
import pytest

from search.vision.ranking.fusion import fuse_channels, top


@pytest.mark.parametrize("count", [0, 1, 9, 10, 50])
def test_top_agrees_with_sorting(rng, count):
    scores = rng.random(10)
    np.testing.assert_array_equal(top(scores, count), np.argsort(-scores)[:count])


def test_the_best_photo_of_any_one_channel_is_shortlisted(rng):
    scores = rng.random((3, 2000)).astype(np.float32)
    assert set(scores.argmax(axis=1)) <= set(fuse_channels(scores, 120))


def test_channels_without_a_model_leave_the_order_to_sift(rng):
    scores = np.zeros((3, 300), np.float32)
    scores[1] = rng.random(300)
    np.testing.assert_array_equal(fuse_channels(scores, 20), top(scores[1], 20))


@pytest.mark.parametrize("count", [1, 120, 480])
@pytest.mark.parametrize("size", [20_001, 200_003])
def test_top_of_many_agrees_with_sorting_wherever_the_best_lie(rng, size, count):
    for scores in (rng.random(size), np.arange(size, dtype=np.float32), rng.random(size) * (rng.random(size) < 0.001)):
        best = top(scores, count)
        assert len(set(best)) == count
        np.testing.assert_array_equal(scores[best], np.sort(scores)[::-1][:count])
