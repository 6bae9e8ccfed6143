import numpy as np

from search.vision.indexing.top import top
from search.vision.ranking.fusion import fuse_channels


def test_the_best_photo_of_any_one_channel_is_shortlisted(rng):
    scores = rng.random((3, 2000)).astype(np.float32)
    assert set(scores.argmax(axis=1)) <= set(fuse_channels(scores, np.ones(2000, bool), 120))


def test_channels_without_a_model_leave_the_order_to_sift(rng):
    scores = np.zeros((3, 300), np.float32)
    scores[1], among = rng.random(300), rng.random(300) < 0.5
    np.testing.assert_array_equal(fuse_channels(scores, among, 20), top(scores[1], 20, among))
