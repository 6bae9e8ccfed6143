import csv
from collections import Counter

import cv2
import numpy as np
import pytest

from search.common.geometry import distance_m
from search.sample.town import render_town, shoot_town


@pytest.fixture(scope="module")
def shots():
    return list(shoot_town(1))


@pytest.fixture(scope="module")
def features(shots):
    sift = cv2.SIFT.create(1000)
    return {shot.file: sift.detectAndCompute(shot.pixels, None) for shot in shots if shot.is_query or "-3" in shot.file}


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def position(row):
    return float(row["latitude"]), float(row["longitude"])


def matches(first, second):
    pairs = cv2.BFMatcher().knnMatch(first[1], second[1], k=2)
    best = {a.trainIdx: a.queryIdx for a, b in pairs if a.distance < 0.8 * b.distance}
    return np.float32([(*first[0][i].pt, *second[0][j].pt) for j, i in best.items()])


def test_one_seed_gives_the_same_bytes(town, tmp_path):
    render_town(tmp_path)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert len(files) == 46
    assert all((town / file).read_bytes() == (tmp_path / file).read_bytes() for file in files)


def test_another_seed_gives_other_buildings(shots):
    assert np.abs(next(shoot_town(2)).pixels.astype(int) - shots[0].pixels).mean() > 10


def test_flawed_geotags_are_marked(town):
    references = rows(town / "reference.csv")
    assert Counter(row["flaw"] for row in references) == {"": 33, "no_position": 2, "wrong_geotag": 1}
    assert all((row["latitude"] == "") == (row["flaw"] == "no_position") for row in references)
    wrong = next(row for row in references if row["flaw"] == "wrong_geotag")
    right = next(row for row in references if row["title"] == wrong["title"] and not row["flaw"])
    assert distance_m(position(wrong), position(right)) == pytest.approx(3000, abs=50)


def test_a_covered_query_stands_near_references_of_its_own_landmark_only(town):
    references = [row for row in rows(town / "reference.csv") if row["latitude"]]
    for query in rows(town / "queries.csv"):
        distances = distance_m(position(query), [position(row) for row in references])
        near = {row["title"] for row, metres in zip(references, distances, strict=True) if metres < 150}
        assert near == {query["landmark"]} - {""}
        assert (distances.min() < 25) == (query["covered"] == "1")


def test_sift_tells_the_squares_apart(shots, features):
    for query in (shot for shot in shots if shot.is_query):
        for reference in (shot for shot in shots if not shot.is_query and shot.file in features):
            found = matches(features[query.file], features[reference.file])
            inliers = cv2.findHomography(found[:, :2], found[:, 2:], cv2.RANSAC, 3)[1].sum()
            assert inliers > 60 if query.site == reference.site else inliers < 15


def test_pictures_agree_with_their_cameras(shots, features):
    first, second = (shot for shot in shots[:7] if shot.file in features)
    found = matches(features[first.file], features[second.file]).astype(float)
    points = cv2.triangulatePoints(first.camera.matrix, second.camera.matrix, found[:, :2].T, found[:, 2:].T)
    errors = np.linalg.norm(first.camera.project((points[:3] / points[3]).T) - found[:, :2], axis=1)
    assert np.median(errors) < 0.5
