import numpy as np
import pytest

from search.lab.retrieval.feature_maps import (
    EMPTY,
    FeatureMapHashing,
    HashingParams,
    feature_map,
    min_hash,
    permutations,
    ring_radii,
    sketch_maps,
)
from search.lab.retrieval.verification import Verification
from tests.search.lab.bags import WORDS, bag_of, shuffled, street

RADII = np.array([5, 10, 20, 30, 45], np.float32)


def test_a_map_parts_features_as_five_rings_and_twelve_equal_sectors_do(random_frames):
    frames, origin = random_frames(20_000), np.array([0.5, 0.4, 0.01], np.float32)
    x, y = ((frames[:, :2] - origin[:2]) / origin[2]).T
    rings, sectors = np.digitize(np.hypot(x, y), RADII), np.degrees(np.arctan2(y, x)) // 30
    bins = feature_map(frames, np.zeros(20_000, np.int32), origin, RADII)
    assert len(set(zip(bins, rings[rings < 5], sectors[rings < 5], strict=True))) == len(set(bins)) == 60


def test_a_map_is_unchanged_by_a_shift_and_a_zoom(random_frames):
    frames, words = random_frames(200), np.arange(200, dtype=np.int32)
    moved = frames * 2 + np.array([0.25, -0.5, 0], np.float32)
    assert feature_map(moved, words, moved[0], RADII).tolist() == feature_map(frames, words, frames[0], RADII).tolist()


def test_rings_are_equally_full_and_hold_the_share_asked_for(random_frames):
    bag = bag_of(random_frames(45), np.zeros(45))
    bins = np.concatenate([feature_map(bag.frames, bag.words, origin, ring_radii([bag], 0.5)) for origin in bag.frames])
    np.testing.assert_allclose(np.bincount(bins // 12) / (45 * 44), [0.1] * 5, atol=0.005)


@pytest.mark.parametrize("shared", [0, 10, 50, 100])
def test_sketches_agree_as_often_as_the_jaccard_similarity(shared):
    a, b = (min_hash(np.arange(100, dtype=np.uint32) + start, permutations(4000)) for start in (0, 100 - shared))
    assert np.mean(a == b) == pytest.approx(shared / (200 - shared), abs=0.025)


def test_the_index_counts_the_collisions_of_all_origins_that_share_a_unique_word(rng, random_frames):
    bags = [bag_of(random_frames(count), rng.integers(25, size=count)) for count in (30, 0, 1, 25, 40, 35)]
    index = FeatureMapHashing(bags, 25, HashingParams())

    def sketches(bag):
        every = sketch_maps(bag.frames, bag.words, bag.frames, index.radii, index.orders)
        return {word: sketch for word, sketch in zip(bag.words, every, strict=True) if (bag.words == word).sum() == 1}

    def collisions(a, b):
        return sum(((a[word] == b[word]) & (a[word] != EMPTY)).sum() for word in a.keys() & b.keys())

    plain = np.array([[collisions(sketches(a), sketches(b)) for b in bags] for a in bags])
    assert np.triu(plain, 1).any()
    np.testing.assert_array_equal([index.search(bag).scores for bag in bags], plain)


def test_the_index_tells_an_arrangement_from_its_words_and_gives_the_alignment():
    view = street(2)
    query, bags = view(0.6, 0.5), [shuffled(view(0.6, 0.5)), view(0.3)]
    ranking = FeatureMapHashing(bags, WORDS, HashingParams()).search(query)
    assert ranking.rows[0] == 1
    homography, inliers = Verification(bags).rerank(query, ranking).alignments[1]
    assert inliers == len(query.words)
    np.testing.assert_allclose(homography, [[0.5, 0, 0.3], [0, 0.5, 0], [0, 0, 1]], atol=1e-3)
