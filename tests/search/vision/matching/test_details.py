import cv2
import numpy as np
import pytest

from search.vision.matching.details import sweep


@pytest.mark.parametrize("seed", range(8))
def test_a_sweep_finds_a_detail_of_any_size_and_brightness(seed):
    rng = np.random.default_rng(seed)
    side = int(rng.integers(40, 200))
    x, y = rng.integers(0, 480 - side, 2)
    photo = cv2.resize(
        rng.integers(0, 256, (3000 // side, 4000 // side), np.uint8), (640, 480), interpolation=cv2.INTER_CUBIC
    )
    detail = cv2.resize(photo[y : y + side * 3 // 4, x : x + side], (100, 75)) // 2 + 40

    centre = sweep(detail, photo)[0] @ [0.5, 0.375, 1]

    np.testing.assert_allclose(centre[:2] * 640, [x + side / 2, y + side * 3 / 8], atol=side / 10)


@pytest.mark.parametrize("detail", [(1, 1), (1, 120), (120, 1)])
@pytest.mark.parametrize("photo", [(1, 1), (2, 1000), (1000, 2), (30, 30)])
def test_a_sweep_copes_with_slivers(detail, photo):
    assert np.isfinite(sweep(np.zeros(detail, np.uint8), np.zeros(photo, np.uint8))).all()
