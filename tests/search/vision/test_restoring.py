import numpy as np
import pytest

from benchmarks.old_prints import BADLY_FADED, SEPIA, aged
from search.formats.decode import decode
from search.vision.restoring import in_full_tones, is_monochrome, picture_box


@pytest.fixture(scope="module")
def photo(town):
    return decode((town / "queries/query-2.jpg").read_bytes()).pixels


@pytest.mark.parametrize("wear", [SEPIA, BADLY_FADED], ids=["sepia", "faded"])
@pytest.mark.parametrize("seed", range(4))
def test_a_print_comes_off_its_mount(photo, wear, seed):
    scan, (height, width) = aged(photo, wear, np.random.default_rng(seed)), photo.shape[:2]
    margin = round(wear.mount * width)
    left, top, right, bottom = np.subtract(picture_box(scan), margin)
    assert min(left, top, width - right, height - bottom) > -8
    assert (right - left) * (bottom - top) > 0.6 * width * height
    assert is_monochrome(scan)


def test_a_colour_photo_is_left_whole(photo):
    assert (picture_box(photo), is_monochrome(photo)) == ((0, 0, *photo.shape[1::-1]), False)


def test_faded_tones_are_stretched(photo):
    restored = in_full_tones(photo // 4 + 150)
    assert (restored.min(), restored.max()) == (0, 255)


def test_any_picture_keeps_some_pixels():
    rng = np.random.default_rng(0)
    for height, width in [(1, 1), (1, 700), (700, 2), *rng.integers(1, 60, (40, 2))]:
        pixels = np.full((height, width, 3), 200, np.uint8)
        pixels[rng.integers(height) :, rng.integers(width) :][: rng.integers(30), : rng.integers(30)] = 0
        left, top, right, bottom = picture_box(pixels)
        assert in_full_tones(pixels[top:bottom, left:right]).size
        assert is_monochrome(pixels)
