import cv2
import numpy as np
import pytest

from benchmarks.repeatability import project
from search.lab.detectors.affine import Ellipses, describe_ellipses, outlines
from search.vision.features.sift import SiftParams, extract_sift


@pytest.fixture(scope="module")
def grey(facade):
    return cv2.cvtColor(facade, cv2.COLOR_RGB2GRAY)


@pytest.fixture(scope="module")
def sift(facade):
    return extract_sift(facade, SiftParams(max_features=200))


def likeness(first, second):
    return np.median((first.descriptors * second.descriptors).sum(axis=1))


def test_circles_are_described_as_sift_describes_them(grey, sift):
    described = describe_ellipses(grey, outlines(sift, max(grey.shape)), upright=True)
    np.testing.assert_allclose(described.frames, sift.frames, atol=1e-6)
    assert likeness(described, sift) > 0.98


@pytest.mark.parametrize(
    ("linear", "upright", "alike"),
    [
        ([[0.6, 0], [0.3, 1.1]], True, True),
        ([[0.5, -0.7], [0.7, 0.5]], True, False),
        ([[0.5, -0.7], [0.7, 0.5]], False, True),
        ([[-0.6, 0.3], [-0.1, -1.0]], False, True),
    ],
)
def test_a_slant_is_undone_and_a_turn_only_when_asked(grey, sift, linear, upright, alike):
    warp = np.eye(3)
    warp[:2] = np.column_stack([linear, (450, 450) - np.dot(linear, (320, 240))])
    circles = outlines(sift, max(grey.shape))
    centres, axes = project(circles, warp)
    unturned = Ellipses(centres, np.linalg.cholesky(axes @ axes.mT))
    warped = cv2.warpAffine(grey, warp[:2], (900, 900), borderMode=cv2.BORDER_REPLICATE)

    before = describe_ellipses(grey, circles, upright=upright)
    after = describe_ellipses(warped, unturned, upright=upright)

    assert (likeness(before, after) > 0.97) == alike
