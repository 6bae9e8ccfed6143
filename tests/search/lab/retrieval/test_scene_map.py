import numpy as np
import pytest

from search.lab.retrieval.expansion import RADIUS, carried_into, merge_features, scene_map, union
from tests.search.lab.bags import street

HALF_RIGHT = np.array([[1, 0, -0.5], [0, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize("count", [0, 1, 40, 600])
def test_every_feature_is_merged_into_a_near_one_of_its_own_word(count):
    generator = np.random.default_rng(count)
    points = generator.uniform(0, 0.2, (count, 2)).astype(np.float32)
    words = generator.integers(0, 4, count, dtype=np.int32)
    leaders = merge_features(points, words)
    near = (np.linalg.norm(points[leaders, None] - points, axis=2) <= RADIUS) & (words[leaders, None] == words)
    assert near.any(axis=0).all()
    assert len(leaders) <= min(count, 150)


def test_only_what_lands_in_the_frame_is_carried_there():
    view = street(2)
    centre, carried = view(0), carried_into(view(0), view(0.5), HALF_RIGHT)
    np.testing.assert_allclose(carried.frames, centre.frames[centre.frames[:, 0] > 0.5], atol=1e-6)


def test_a_scene_map_holds_shared_features_once_where_a_union_holds_them_twice():
    view = street(2)
    bags = [view(0), carried_into(view(0), view(0.5), HALF_RIGHT, margin=0.5)]
    assert scene_map(bags).words.tolist() == view(0, 1.5).words.tolist()
    assert len(set(union(bags).features)) == len(view(0).words) + len(view(0.5).words)
