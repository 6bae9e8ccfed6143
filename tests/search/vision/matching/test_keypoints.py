import cv2
import numpy as np
import pytest

from search.formats.decode import decode
from search.vision.features.extraction import describe_by_sift
from search.vision.features.sift import SiftParams
from search.vision.matching.keypoints import match_keypoints
from search.vision.matching.ransac import project


def described(pixels):
    return describe_by_sift(pixels, SiftParams())


def test_a_warped_photo_gives_back_its_warp(facade):
    warp = np.array([[0.8, 0.06, 40], [-0.04, 0.85, 50], [0.0002, 0, 1]])
    query = described(facade)

    match = match_keypoints(query, described(cv2.warpPerspective(facade, warp, (640, 480))))

    points = query.frames[match.query_ids[match.inliers]]
    assert len(points) > 300
    assert np.abs(project(match.homography, points) * 640 - project(warp, points * 640)).mean() < 1


@pytest.mark.parametrize("size", [(640, 480), (320, 240)])
def test_the_same_picture_matches_although_nothing_moved(facade, size):
    copy = cv2.resize(facade, size, interpolation=cv2.INTER_AREA)
    assert match_keypoints(described(facade), described(copy)).inliers.sum() > 300


@pytest.mark.parametrize("height", [480, 360])
def test_a_shared_date_stamp_gives_no_inliers_of_its_own(rng, height):
    def stamped(height):
        pixels = cv2.resize(rng.integers(60, 190, (40, 50, 3), np.uint8), (640, height))
        return described(cv2.putText(pixels, "24 08 2019 17:35", (300, height - 20), 0, 1.1, (255, 255, 0), 3))

    query = stamped(480)
    match = match_keypoints(query, stamped(height))
    on_stamp = (query.frames[:, 0] > 0.46) & (query.frames[:, 1] > 0.67)
    assert on_stamp.sum() > 80
    assert on_stamp[match.query_ids[match.inliers]].sum() < 10


@pytest.mark.parametrize(("scene", "view"), [("graf", 3), ("wall", 3), ("bikes", 5), ("trees", 3)])
def test_real_views_agree_with_their_true_homography(shared_data, scene, view):
    folder = shared_data / "affine" / scene
    first, other = (decode(next(folder.glob(f"img{n}.*")).read_bytes()) for n in (1, view))
    query, photo = described(first.pixels), described(other.pixels)

    match = match_keypoints(query, photo)

    points = query.frames[match.query_ids[match.inliers]] * max(first.width, first.height)
    truth = project(np.loadtxt(next(folder.glob(f"H1to{view}*"))), points) / max(other.width, other.height)
    assert len(points) > 40
    assert np.median(np.linalg.norm(truth - photo.frames[match.photo_ids[match.inliers], :2], axis=1)) < 0.005
