import cv2
import numpy as np
import pytest

from benchmarks.repeatability import View, score
from search.lab.detectors.affine import AffineParams, extract_affine, outlines, overlap
from search.lab.detectors.named import DETECTORS, FINDERS, find_mser
from search.vision.features.extraction import extract
from search.vision.matching.keypoints import match_keypoints


@pytest.fixture(params=FINDERS)
def detect(request):
    return DETECTORS[request.param].detect


def view(detect, pixels):
    regions = detect(pixels)
    return View(pixels.shape[1::-1], outlines(regions, max(pixels.shape)), regions.descriptors)


@pytest.mark.parametrize(("ground", "ink"), [(210, 60), (60, 210)])
@pytest.mark.parametrize("zoom", [0.5, 1, 3])
def test_ellipses_are_found_at_their_places_with_their_shapes(detect, ground, ink, zoom):
    pixels = np.full((int(500 * zoom), int(700 * zoom), 3), ground, np.uint8)
    drawn = [(120, 130, 20, 20, 0), (400, 160, 60, 30, 30), (300, 380, 24, 40, 10)]
    for x, y, a, b, degrees in drawn:
        cv2.ellipse(pixels, ((x * zoom, y * zoom), (2 * a * zoom, 2 * b * zoom), degrees), (ink,) * 3, -1)

    found = view(detect, cv2.GaussianBlur(pixels, (0, 0), zoom)).ellipses

    for x, y, a, b, degrees in drawn:
        true = cv2.getRotationMatrix2D((0, 0), -degrees, zoom)[:, :2] * (a, b)
        assert (
            max(overlap(true, axes, *centre - (x * zoom, y * zoom)) for centre, axes in zip(*found, strict=True)) > 0.75
        )


@pytest.mark.parametrize(
    ("warp", "at_least"),
    [([[1, 0, 13], [0, 1, -7]], 75), ([[0.75, 0, 60], [0, 0.75, 50]], 45), ([[0.8, 0, 50], [0.15, 1, -40]], 45)],
)
def test_regions_follow_a_shift_a_zoom_and_a_slant(detect, facade, warp, at_least):
    homography = np.vstack([warp, (0, 0, 1)]).astype(float)
    moved = cv2.warpPerspective(facade, homography, facade.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    repeatability, matching = score(view(detect, facade), view(detect, moved), homography)
    assert repeatability > at_least
    assert matching > at_least / 2


def test_the_default_matcher_aligns_two_real_photos_by_their_codes(detect, shared_data):
    wall = shared_data / "affine" / "wall"
    photos = [cv2.imread(str(wall / f"img{n}.jpg"), cv2.IMREAD_COLOR_RGB) for n in (1, 3)]

    match = match_keypoints(*(extract(photo, detect(photo)) for photo in photos))

    found = cv2.perspectiveTransform(np.array([[[0.5, 0.35]]]), match.homography) * max(photos[1].shape)
    true = cv2.perspectiveTransform(np.array([[[500.0, 350]]]), np.loadtxt(wall / "H1to3p"))
    assert match.inliers.sum() > 50
    np.testing.assert_allclose(found, true, atol=3)


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (1, 1000), (1000, 3), (480, 640)])
def test_a_blank_or_tiny_photo_has_no_regions(detect, shape):
    frames, descriptors, shapes = detect(np.full((*shape, 3), 90, np.uint8))
    assert (frames.shape, descriptors.shape, shapes.shape) == ((0, 3), (0, 128), (0, 2, 2))


def test_the_grain_of_a_blank_photo_gives_no_regions(detect, rng):
    assert not len(detect(rng.integers(100, 103, (600, 600, 3), np.uint8)).frames)


@pytest.mark.parametrize("shape", [(2, 2), (3, 900), (17, 31), (200, 150), (40, 5000)])
def test_regions_of_noise_are_finite_and_inside_the_photo(detect, rng, shape):
    frames, descriptors, shapes = detect(rng.integers(0, 2, (*shape, 3), np.uint8) * 255)
    assert len(frames) <= 1000
    assert ((frames[:, :2] > 0) & (frames[:, :2] * max(shape) < shape[::-1])).all()
    np.testing.assert_allclose(np.linalg.norm(descriptors, axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(np.linalg.det(shapes), 1, atol=1e-4)


def test_a_panorama_is_reduced_to_a_bounded_area_and_covered_to_its_end(facade):
    areas = []

    def find(grey):
        areas.append(grey.size)
        return find_mser(grey)

    frames, _, _ = extract_affine(np.tile(facade, (1, 12, 1)), find, AffineParams())

    assert areas == [pytest.approx(AffineParams().max_area_px, rel=0.01)]
    assert frames[:, 0].min() < 0.1 < 0.9 < frames[:, 0].max()
