import numpy as np
import pytest

from benchmarks.old_prints import BADLY_FADED, SEPIA, aged
from search.formats.decode import decode
from search.vision.restoring import is_monochrome, picture_box, restored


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


def test_a_dull_day_is_no_print_unless_it_is_as_faded_as_one():
    rng = np.random.default_rng(0)
    grey, tints = rng.uniform(0, 1, (100, 100, 1)), rng.normal(0, 4.5, (100, 100, 3))
    dull, faded = ((dark + grey * tones + tints).astype(np.uint8) for dark, tones in ((25, 200), (100, 80)))
    assert (is_monochrome(dull), is_monochrome(faded)) == (False, True)


def test_a_colour_photo_is_left_whole(photo):
    assert (picture_box(photo), is_monochrome(photo)) == ((0, 0, *photo.shape[1::-1]), False)


def test_a_scratch_and_the_grain_go_and_the_tones_come_back():
    faded = np.random.default_rng(0).normal(np.repeat([170, 210], 100), 4, (150, 200)).astype(np.uint8)
    faded[40, 20:80] = 60
    mended = restored(np.dstack([faded] * 3))[..., 0]
    assert (mended.shape, mended.min(), mended.max()) == (faded.shape, 0, 255)
    assert mended[30:50, 30:50].std() / np.ptp(mended[:, [40, 160]].mean(axis=0)) < 0.05  # the grain alone was 0.1


def test_any_picture_keeps_some_pixels():
    rng = np.random.default_rng(0)
    for height, width in [(1, 1), (1, 700), (700, 2), *rng.integers(1, 60, (40, 2))]:
        pixels = np.full((height, width, 3), 200, np.uint8)
        pixels[rng.integers(height) :, rng.integers(width) :][: rng.integers(30), : rng.integers(30)] = 0
        assert restored(pixels).size
        assert is_monochrome(pixels)
