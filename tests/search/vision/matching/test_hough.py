import numpy as np
import pytest

from search.vision.matching.hough import LEVELS, hough_pyramid, transformation_bins


def ids(count):
    return np.arange(count, dtype=np.int32)


@pytest.mark.parametrize("count", [0, 1, 2, 150])
def test_strengths_agree_with_comparing_every_pair(random_frames, count):
    a, b = random_frames(count), random_frames(count)
    b[::3] = a[::3] * 0.8
    bins = transformation_bins(a, b)
    affinity = np.zeros((count, count))
    for level in reversed(range(LEVELS)):
        affinity[(bins[:, None] >> level == bins[None] >> level).all(axis=2)] = 1 / 4**level
    np.fill_diagonal(affinity, 0)

    np.testing.assert_allclose(hough_pyramid(a, b, ids(count), ids(count)), affinity.sum(axis=1), rtol=1e-5)


def test_two_surfaces_both_stand_out_from_chance(random_frames):
    a, b = random_frames(100), random_frames(100)
    b[:20] = a[:20] + np.float32([0.2, 0, 0])
    b[20:40] = a[20:40] * np.float32(0.5)

    strengths = hough_pyramid(a, b, ids(100), ids(100))

    assert strengths[:40].min() > 15
    assert np.median(strengths[40:]) < 1


def test_a_feature_matched_twice_keeps_its_better_match(random_frames):
    a = random_frames(11)
    b = a.copy()
    a[10], b[10, 0] = a[0], b[0, 0] + 0.1
    a_ids = np.int32([*range(10), 0])

    strengths = hough_pyramid(a, b, a_ids, ids(11))

    assert strengths.tolist() == [9] * 10 + [0]
