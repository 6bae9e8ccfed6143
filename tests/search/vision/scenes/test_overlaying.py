import cv2
import numpy as np
import pytest

from search.formats.decode import decode
from search.vision.features.extraction import describe_by_sift
from search.vision.features.sift import SiftParams
from search.vision.matching.blocks import to_grey
from search.vision.scenes.overlaying import overlaid_pixels, overlay


def laid(old, new):
    return overlay(*(part for each in (old, new) for part in (describe_by_sift(each, SiftParams()), to_grey(each))))


@pytest.fixture(scope="module")
def photo(town):
    return decode((town / "queries/query-2.jpg").read_bytes()).pixels


@pytest.mark.parametrize("seed", range(3))
def test_another_viewpoint_is_lined_up_and_leaves_no_bare_corner(photo, seed):
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(photo.shape[1::-1])
    moved = np.float32(0.8 * corners + 60 + np.random.default_rng(seed).uniform(-40, 40, (4, 2)))
    warp = cv2.getPerspectiveTransform(moved, corners)
    new = cv2.warpPerspective(photo, warp, photo.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    then, now = overlaid_pixels(photo, new, laid(photo, new))
    assert then.shape == now.shape
    assert 0.35 < then.size / photo.size < 0.8
    assert np.abs(then.astype(int) - now).mean() < np.abs(then[:, 2:].astype(int) - then[:, :-2]).mean()


def test_other_scenes_and_blank_pictures_are_not(photo):
    noise = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)
    assert [laid(photo, other) for other in (noise, np.zeros_like(photo), photo[:1, :1])] == [None] * 3
