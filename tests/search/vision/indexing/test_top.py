import numpy as np
import pytest

from search.vision.indexing.top import top


@pytest.mark.parametrize("count", [0, 1, 9, 10, 50])
def test_top_agrees_with_sorting(rng, count):
    scores = rng.random(10)
    np.testing.assert_array_equal(top(scores, count), np.argsort(-scores)[:count])


@pytest.mark.parametrize("count", [1, 120, 480])
@pytest.mark.parametrize("size", [20_001, 200_003])
@pytest.mark.parametrize("share", [1, 0.3, 0.001])
def test_top_of_many_agrees_with_sorting_wherever_the_best_lie(rng, size, count, share):
    among = rng.random(size) < share
    given = among.copy()
    for scores in (rng.random(size), np.arange(size, dtype=np.float32), rng.random(size) * (rng.random(size) < 0.001)):
        best = top(scores, count, given)
        assert among[best].all()
        assert len(set(best)) == len(best)
        np.testing.assert_array_equal(scores[best], np.sort(scores[among])[::-1][:count])
    np.testing.assert_array_equal(given, among)
