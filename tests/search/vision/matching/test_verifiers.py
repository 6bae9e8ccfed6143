import numpy as np
import pytest

from search.lab.matchers import verify_by_fast_spatial, verify_by_hough, verify_by_ransac
from search.vision.matching.keypoints import verify_by_hough_and_ransac

every_verifier = pytest.mark.parametrize(
    "verify",
    [
        verify_by_hough,
        verify_by_ransac,
        verify_by_fast_spatial,
        verify_by_hough_and_ransac,
    ],
)
IDS = np.arange(200, dtype=np.int32)


@every_verifier
def test_any_shift_and_scale_is_recovered_from_one_match_in_five(verify, random_frames, rng):
    for _ in range(10):
        scale, (x, y) = rng.uniform(0.5, 2), rng.uniform(-0.2, 0.2, 2)
        a, b = random_frames(200), random_frames(200)
        b[::5] = a[::5] * scale + [x, y, 0]

        verdict = verify(a, b, IDS, IDS)

        assert verdict.inliers[::5].all()
        assert verdict.inliers.sum() < 50
        assert verdict.strengths[::5].min() >= 39
        np.testing.assert_allclose(verdict.homography, [[scale, 0, x], [0, scale, y], [0, 0, 1]], atol=0.08)


@every_verifier
def test_a_feature_in_many_matches_counts_once(verify, random_frames):
    ids = IDS % 20
    frames = random_frames(20)[ids]
    assert verify(frames, frames, ids, ids).inliers.sum() == 20


def test_the_hough_pyramid_alone_keeps_a_second_surface(random_frames):
    a, b = random_frames(200), random_frames(200)
    b[:50], b[50:80] = a[:50] + np.float32([0.2, 0, 0]), a[50:80] * np.float32(0.5)

    assert verify_by_hough(a, b, IDS, IDS).inliers[:80].all()
    assert not verify_by_fast_spatial(a, b, IDS, IDS).inliers[50:80].any()
