import numpy as np
import pytest

from search.vision.matching.ransac import MAX_SCALE_ERROR, lo_ransac, mark_inliers, project


def random_homography(rng):
    zoom = rng.uniform(0.6, 1.6)
    return np.diag([zoom, zoom, 1]) + rng.uniform(-1, 1, (3, 3)) * [[0.1, 0.1, 0.2], [0.1, 0.1, 0.2], [0.2, 0.2, 0]]


def zooms(homography, frames):
    return np.sqrt(np.linalg.det(homography) / (frames[:, :2] @ homography[2, :2] + homography[2, 2]) ** 3)


def seen_through(homography, frames):
    return np.column_stack([project(homography, frames), frames[:, 2] * zooms(homography, frames)]).astype(np.float32)


def test_marking_inliers_agrees_with_numpy(rng, random_frames):
    homography, a = random_homography(rng), random_frames(300)
    b = seen_through(homography, a)
    b[:, :2] += rng.normal(0, 0.008, (300, 2))
    b[:, 2] *= np.exp(rng.normal(0, 0.4, 300))
    zoom = zooms(homography, a)
    near = np.linalg.norm(project(homography, a) - b[:, :2], axis=1) < 0.01 * np.sqrt(zoom)
    plain = near & (np.abs(np.log(b[:, 2] / a[:, 2] / zoom)) < np.log(MAX_SCALE_ERROR))

    marked = np.zeros(300, bool)
    assert mark_inliers(homography, a, b, 0.01, marked) == plain.sum() > 50
    np.testing.assert_array_equal(marked, plain)


@pytest.mark.parametrize("seed", range(10))
def test_a_homography_is_recovered_among_twice_as_many_outliers(random_frames, seed):
    rng = np.random.default_rng(seed)
    homography, a, b = random_homography(rng), random_frames(360), random_frames(360)
    b[:120] = seen_through(homography, a[:120]) + rng.normal(0, [0.001, 0.001, 0], (120, 3))

    found, inliers = lo_ransac(a, b, np.arange(0, 360, 30), 0.01)

    assert inliers[:120].mean() > 0.95
    assert inliers[120:].sum() <= 2
    assert np.abs(project(found, a[:120]) - project(homography, a[:120])).mean() < 0.002


def test_a_mirror_image_is_no_match(random_frames):
    a = random_frames(100)
    b = a * np.float32([-1, 1, 1]) + np.float32([1, 0, 0])
    assert lo_ransac(a, b, np.arange(100), 0.01)[1].sum() < 15


def test_no_matches_give_no_inliers(random_frames):
    found, inliers = lo_ransac(random_frames(0), random_frames(0), np.arange(0), 0.01)
    assert len(inliers) == 0
    np.testing.assert_array_equal(found, np.eye(3))
