import cv2
import numpy as np
import pytest

from search.common.errors import UnreadableInput
from search.engine.describing import find_keypoints
from search.formats.decode import decode, encode_jpeg
from search.lab.comparing import compare_photos
from search.lab.detectors.named import DETECTORS
from search.lab.matchers import STRONG_INLIERS
from search.vision.matching.ransac import project

DEFAULTS = {"detector": "sift", "matcher": "hough-ransac"}
PLAIN = encode_jpeg(np.full((60, 80, 3), 128, np.uint8), max_side=80)


@pytest.fixture(scope="module")
def photo(town):
    return (town / "queries/query-1.jpg").read_bytes()


@pytest.mark.parametrize("detector", DETECTORS)
def test_an_upright_cut_of_a_wide_photo_is_aligned_with_where_it_was_cut(photo, detector):
    cut = encode_jpeg(decode(photo).pixels[48:, 160:480], max_side=640)

    compared = compare_photos(cut, photo, detector=detector, matcher="hough-ransac")

    inliers = compared.tentative[compared.inlier]
    truth = inliers[:, :2] * [0.5, 0.9] + [0.25, 0.1]
    assert compared.agreement != "none"
    assert np.abs(inliers[:, 2:] - truth).mean() < 0.003
    assert np.abs(project(compared.homography, inliers) - truth).mean() < 0.003
    assert compared.second.outline[:, 0].min() > 0.24
    assert list(compared.milliseconds) == ["decode", "detect", "encode", "match"]


def test_a_drawn_ellipse_is_given_with_its_place_size_and_slant():
    pixels = cv2.ellipse(np.full((400, 300, 3), 220, np.uint8), (120, 240), (48, 24), 30, 0, 360, (20, 20, 20), -1)
    drawn = encode_jpeg(cv2.GaussianBlur(pixels, (0, 0), 1.5), max_side=400)

    regions = compare_photos(drawn, drawn, detector="mser", matcher="hough-ransac").first.regions

    *place_and_size, degrees = regions[regions[:, 2].argmax()]
    assert place_and_size == pytest.approx([0.4, 0.6, 0.16, 0.08], abs=0.015)
    assert degrees == pytest.approx(30, abs=3)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("size", [(1, 1), (2, 900), (60, 80)])
def test_a_plain_photo_is_said_to_have_no_regions(detector, size):
    plain = encode_jpeg(np.full((*size, 3), 128, np.uint8), max_side=1024)

    compared = compare_photos(plain, PLAIN, detector=detector, matcher="spectral")

    assert compared.agreement == "none"
    assert "no regions in the first photo" in compared.explanation


def test_unrelated_photos_get_no_alignment_or_outline(photo):
    blotches = cv2.resize(np.random.default_rng(7).integers(0, 256, (48, 64, 3), np.uint8), (640, 480))

    compared = compare_photos(photo, encode_jpeg(blotches, max_side=640), **DEFAULTS)

    assert compared.homography is None
    assert len(compared.first.outline) == 0
    assert "may show different things" in compared.explanation


def test_different_buildings_with_like_windows_are_never_a_strong_match(town):
    first, *others = (path.read_bytes() for path in sorted(town.glob("reference/*-3.jpg")))
    agreements = {compare_photos(first, other, **DEFAULTS).agreement for other in others}
    assert agreements in ({"none"}, {"weak"}, {"none", "weak"})


def test_like_windows_on_many_surfaces_do_not_convince_the_hough_pyramid_either(town, settings):
    settings.VISEARCH_QUALITY = "fine"
    first, second = ((town / f"reference/{name}.jpg").read_bytes() for name in ("amber-town-hall-1", "heron-library-2"))
    compared = compare_photos(first, second, detector="sift", matcher="hough")
    assert compared.inlier.sum() >= STRONG_INLIERS
    assert compared.agreement == "weak"


@pytest.mark.parametrize("quality", ["fast", "fine"])
def test_sift_finds_the_regions_that_the_collection_is_indexed_with(photo, settings, quality):
    settings.VISEARCH_QUALITY = quality
    shown = compare_photos(photo, PLAIN, **DEFAULTS).first.regions
    assert shown[:, 0] == pytest.approx(find_keypoints(decode(photo).pixels).frames[:, 0], abs=0.001)


def test_an_unreadable_photo_is_named_by_its_place():
    with pytest.raises(UnreadableInput, match="The second photo cannot be read"):
        compare_photos(PLAIN, b"some text", **DEFAULTS)
