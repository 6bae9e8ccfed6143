import numpy as np
import pytest
from scipy.spatial.distance import cdist

from search.lab.retrieval.words import ASSIGNERS, FEW_WORDS, SOFT_VARIANCE, Quantiser, exact, train_words
from tests.search.lab.bags import photo_of


@pytest.mark.parametrize("name", ASSIGNERS)
@pytest.mark.parametrize("size", [3, FEW_WORDS + 200])
def test_an_assigner_finds_the_word_that_a_descriptor_came_from(name, size, rng):
    centres = rng.normal(size=(size, 32)).astype(np.float32)
    truth = rng.integers(size, size=200)
    descriptors = centres[truth] + rng.normal(0, 0.2, (200, 32)).astype(np.float32)
    nearest = ASSIGNERS[name].over(centres)
    distances, words = nearest(descriptors, 3)
    assert np.mean(words[:, 0] == truth) > 0.95
    np.testing.assert_allclose(distances, ((descriptors[:, None] - centres[words]) ** 2).sum(axis=2), rtol=1e-3)
    assert nearest(descriptors[:0], 3)[1].shape == (0, 3)


@pytest.mark.parametrize("name", ASSIGNERS)
def test_every_descriptor_gets_words_though_all_words_are_alike(name, rng):
    nearest = ASSIGNERS[name].over(np.ones((FEW_WORDS + 200, 32), np.float32))
    assert nearest(rng.normal(size=(50, 32)).astype(np.float32), 3)[1].min() >= 0


def test_training_brings_words_nearer_to_their_descriptors(rng):
    descriptors = rng.normal(size=(600, 16)).astype(np.float32)
    trained, sampled = (cdist(descriptors, c).min(axis=1) for c in (train_words(descriptors, 20), descriptors[:20]))
    assert trained.mean() < 0.9 * sampled.mean()


def test_soft_assignment_shares_a_feature_among_its_nearest_words_by_a_gaussian(rng, random_frames):
    centres, descriptors = rng.normal(0, 0.03, (2, 30, 128)).astype(np.float32)
    bag = Quantiser(centres, exact(centres), words_each=3)(photo_of(random_frames(30), descriptors))
    plain = np.exp(-cdist(descriptors, centres, "sqeuclidean") / (2 * SOFT_VARIANCE))
    plain[plain < np.sort(plain)[:, -3:-2]] = 0
    assert (len(bag.words), bag.words.tolist()) == (90, sorted(bag.words))
    np.testing.assert_allclose(bag.weights, (plain / plain.sum(axis=1)[:, None])[bag.features, bag.words], rtol=1e-3)
