from dataclasses import replace

import cv2
import numpy as np
import pytest

from search.lab.matchers import MATCHERS
from search.vision.features.extraction import describe_by_sift
from search.vision.features.sift import SiftParams
from search.vision.matching.ransac import project

WARP = np.array([[0.8, 0.03, 40], [-0.02, 0.82, 50], [0.0001, 0, 1]])
every_matcher = pytest.mark.parametrize("name", MATCHERS)


def described(pixels):
    return describe_by_sift(pixels, SiftParams(max_features=500, side_px=880))


@pytest.fixture(scope="module")
def views(facade):
    return described(facade), described(cv2.warpPerspective(facade, WARP, (640, 480)))


@every_matcher
def test_a_warped_photo_gives_back_its_warp(views, name):
    query, photo = views

    match = MATCHERS[name].match(query, photo)

    here, there = query.frames[match.query_ids[match.inliers]], photo.frames[match.photo_ids[match.inliers], :2]
    truth = project(WARP, here * 640)
    assert len(here) > 100
    assert np.mean(np.linalg.norm(there * 640 - truth, axis=1) < 4) > 0.9
    assert np.abs(project(match.homography, here) * 640 - truth).mean() < (8 if name == "hough" else 1)


@every_matcher
def test_a_photo_matches_itself(views, name):
    match = MATCHERS[name].match(views[0], views[0])
    assert match.inliers.sum() > 0.8 * len(views[0].frames)
    np.testing.assert_allclose(match.homography, np.eye(3), atol=1e-3)


@every_matcher
def test_the_right_features_in_the_wrong_places_give_few_inliers(views, rng, name):
    query, photo = views
    match = MATCHERS[name].match(query, replace(photo, frames=rng.permutation(photo.frames)))
    assert len(match.inliers) > 100
    assert match.inliers.sum() < 10


@every_matcher
@pytest.mark.parametrize("counts", [(0, 0), (0, 5), (5, 0), (1, 1), (5, 1), (2, 2)])
def test_next_to_no_features_give_a_whole_but_empty_answer(views, name, counts):
    query, photo = (replace(views[0], frames=views[0].frames[:n], sift=views[0].sift[:n]) for n in counts)

    match = MATCHERS[name].match(query, photo)

    assert len(match.nearest) == counts[0]
    assert len(match.query_ids) == len(match.photo_ids) == len(match.strengths) == len(match.inliers)
    assert not match.inliers.any()
    assert np.isfinite(match.homography).all()
