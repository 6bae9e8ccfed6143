import cv2
import numpy as np
import pytest

from search.vision.turns import Turn, tilt_degrees, turn_back, turn_pixels


def tilted(pixels, degrees):
    return cv2.warpAffine(pixels, cv2.getRotationMatrix2D((320, 240), -degrees, 1.7), (640, 480))


@pytest.mark.parametrize("turn", [None, *(turn for turn in Turn if turn != Turn.RESTORED)])
def test_a_point_turned_back_is_where_it_was(facade, turn):
    pixels = tilted(facade, 30) // 2
    pixels[177:183, 237:243] = 255
    turned = turn_pixels(pixels, turn)[..., 0]

    found = (np.argwhere(turned > 200).mean(axis=0, keepdims=True)[:, ::-1] + 0.5) / turned.shape[::-1]

    np.testing.assert_allclose(turn_back(found, pixels, turn), [[0.375, 0.375]], atol=0.002)


@pytest.mark.parametrize("degrees", [-35, -20, 0, 25, 40])
def test_the_tilt_of_a_street_is_measured(facade, degrees):
    assert tilt_degrees(tilted(facade, degrees)) == pytest.approx(degrees, abs=4)


def test_a_point_of_a_restored_print_is_put_back_on_its_mount():
    pixels = np.full((480, 640, 3), 30, np.uint8)
    pixels[60:400, 100:560] = np.linspace(100, 140, 460)[:, None]
    pixels[165:195, 225:255] = 255
    mended = turn_pixels(pixels, Turn.RESTORED)[..., 0]
    spot = cv2.erode(np.uint8(mended > 200), np.ones((7, 7), np.uint8))

    found = (np.argwhere(spot).mean(axis=0, keepdims=True)[:, ::-1] + 0.5) / mended.shape[::-1]

    np.testing.assert_allclose(turn_back(found, pixels, Turn.RESTORED), [[0.375, 0.375]], atol=0.005)
