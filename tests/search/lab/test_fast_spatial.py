import numpy as np
import pytest

from search.lab.matchers import fast_spatial, hypothesis_support
from search.vision.matching.ransac import MAX_SCALE_ERROR


@pytest.mark.parametrize("count", [0, 1, 7, 33, 200])
def test_support_agrees_with_applying_each_transformation_as_a_matrix(random_frames, count):
    a, b = random_frames(count), random_frames(count)
    b[::3] = a[::3] * 0.8

    def from_unit_circle(frame):
        x, y, scale = frame.astype(float)
        return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])

    plain = []
    for left, right in zip(a, b, strict=True):
        hypothesis = from_unit_circle(right) @ np.linalg.inv(from_unit_circle(left))
        zoom = hypothesis[0, 0]
        error = np.linalg.norm(a[:, :2] @ hypothesis[:2, :2].T + hypothesis[:2, 2] - b[:, :2], axis=1)
        same_size = np.abs(np.log(b[:, 2] / a[:, 2] / zoom)) < np.log(MAX_SCALE_ERROR)
        plain.append(np.count_nonzero((error < 0.1 * np.sqrt(zoom)) & same_size))

    assert hypothesis_support(a, b, 0.1).tolist() == plain


def test_twelve_right_matches_are_found_among_a_thousand(random_frames, rng):
    for _ in range(20):
        a, b = random_frames(1000), random_frames(1000)
        right = rng.choice(1000, 12, replace=False)
        b[right] = a[right] * rng.uniform(0.4, 2) + [*rng.uniform(-0.2, 0.2, 2), 0]

        _, inliers = fast_spatial(a, b, 0.005)

        assert inliers[right].all()
        assert inliers.sum() <= 14
