import numpy as np
import pytest

from search.vision.features.description import Description
from search.vision.indexing.vocabulary import Vocabulary
from search.vision.matching.keypoints import match_keypoints
from search.vision.scenes.alignment import project
from search.vision.scenes.scene_map import RADIUS, merge_features, scene_map

ZOOM = np.array([[1.3, 0.05, -0.3], [0, 1.3, -0.1], [0.1, 0, 1]])


def described(frames, codes):
    nothing = {"vector": np.zeros(0, np.float32), "grid": (0, 0), "patches": np.zeros((0, 8), np.uint64)}
    return Description(extent=(1, 1), frames=frames, sift=codes, model="", **nothing)


@pytest.fixture
def wall():
    generator = np.random.default_rng(3)
    frames = np.column_stack([generator.uniform(0, 1, (300, 2)), generator.uniform(0.01, 0.03, 300)])
    return frames.astype(np.float32), generator.integers(0, 2**64, (300, 4), dtype=np.uint64)


@pytest.mark.parametrize("count", [0, 1, 40, 600])
def test_every_feature_is_merged_into_a_near_one_of_its_own_word(count):
    generator = np.random.default_rng(count)
    points = generator.uniform(0, 0.2, (count, 2)).astype(np.float32)
    words = generator.integers(0, 4, count, dtype=np.int32)
    leaders, clusters = merge_features(points, words)
    plain = (np.linalg.norm(points[leaders, None] - points, axis=2) <= RADIUS) & (words[leaders, None] == words)
    np.testing.assert_array_equal(clusters.toarray() > 0, plain)
    assert plain.any(axis=0).all()
    assert len(leaders) <= min(count, 150)


def test_a_scene_map_holds_shared_features_once_and_matches_what_its_centre_lacks(wall):
    frames, codes = wall
    centre, other = described(frames[:200], codes[:200]), described(project(frames[100:], ZOOM), codes[100:])
    scene = scene_map([centre, other], [np.eye(3), ZOOM], Vocabulary.train(codes, 300))
    assert len(scene.sift) == 300
    query = described(frames[200:] * np.float32(0.7), codes[200:])
    assert match_keypoints(query, centre).inliers.sum() < 6
    assert match_keypoints(query, scene).inliers.sum() >= 95


def test_a_merged_code_takes_each_bit_from_the_majority(wall):
    frames, codes = wall
    photos = [described(frames, codes ^ np.uint64(1 << bit)) for bit in range(3)]
    scene = scene_map(photos, [np.eye(3)] * 3, Vocabulary.train(codes, 300))
    assert sorted(scene.sift.tolist()) == sorted(codes.tolist())


@pytest.mark.parametrize("sign", [1, -1])
def test_projecting_scales_a_feature_and_loses_what_is_past_the_horizon(sign):
    frames = np.array([[0, 0.5, 0.1], [1, 0.5, 0.1], [2, 0.5, 0.1]], np.float32)
    projected = project(frames, sign * np.array([[2, 0, 0], [0, 2, 0], [-1, 0, 1.0]]))
    np.testing.assert_allclose(projected[0], [0, 1, 0.2])
    assert np.isnan(projected[1:]).all()
