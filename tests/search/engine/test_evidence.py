import numpy as np
import pytest

from search.common.geometry import Box
from search.engine.evidence import explain
from search.engine.previews import preview_pixels
from search.formats.decode import encode_jpeg
from search.models import Photo


@pytest.fixture
def photo_id(collection):
    return Photo.objects.get(name="heron-library-3.jpg").pk


def test_matches_in_a_box_are_placed_on_the_whole_photo(photo_id):
    data = encode_jpeg(preview_pixels(photo_id), max_side=640)

    evidence = explain(data, photo_id, box=Box(160, 120, 480, 420))

    inliers = evidence.tentative[evidence.inlier]
    assert len(inliers) > 100
    assert np.median(np.abs(inliers[:, :2] - inliers[:, 2:])) < 0.002
    assert ((evidence.query_region > 0.25) & (evidence.query_region < (0.75, 0.875))).all()


def test_matches_of_a_turned_photo_are_placed_on_it_as_it_came(photo_id):
    data = encode_jpeg(np.rot90(preview_pixels(photo_id)).copy(), max_side=640)

    evidence = explain(data, photo_id, turned="right")

    x, y, photo_x, photo_y = evidence.tentative[evidence.inlier].T
    assert np.median(np.hypot(x - photo_y, y - (1 - photo_x))) < 0.002


def test_what_was_ignored_is_mostly_the_sky_and_paving_that_every_place_has(photo_id):
    ignored = explain(encode_jpeg(preview_pixels(photo_id), max_side=640), photo_id).photo_ignored
    middles = ignored[:, 1] + ignored[:, 3] / 2
    assert len(ignored) > 20
    assert ((middles < 0.35) | (middles > 0.78)).mean() > 0.7
