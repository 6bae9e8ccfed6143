import numpy as np
import pytest

from search.lab.retrieval.bag_of_words import BITS, MAX_DISTANCE_BITS, BagOfWords, HammingEmbedding, WeakGeometry
from search.lab.retrieval.vlad import vlad
from search.vision.features.codes import rotation
from tests.search.lab.bags import bag_of

SIZE = 12


@pytest.fixture
def bags(rng, random_frames):
    counts = (20, 0, 1, 33, 8, 60)
    return [bag_of(random_frames(n), rng.integers(SIZE - 1, size=n), rng.normal(size=(n, 128))) for n in counts]


def test_the_inverted_file_gives_the_cosine_of_tf_idf_vectors(bags):
    counts = np.array([np.bincount(bag.words, minlength=SIZE) for bag in bags])
    vectors = counts * np.log((len(bags) + 1) / np.maximum((counts > 0).sum(axis=0), 1))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    index = BagOfWords(bags, SIZE)
    np.testing.assert_allclose([index.search(bag).scores for bag in bags], vectors @ vectors.T, atol=1e-6)


def test_a_photo_that_shares_no_word_is_not_ranked(random_frames):
    bags = [bag_of(random_frames(2), words) for words in ([0, 1], [2, 3], [1, 4])]
    assert BagOfWords(bags, 5).search(bags[2]).rows.tolist() == [2, 0]


def test_hamming_embedding_lets_only_near_codes_of_one_word_vote(bags, rng):
    stored = np.concatenate([bag.photo.descriptors[bag.features] for bag in bags]) @ rotation(128, BITS)
    words = np.concatenate([bag.words for bag in bags])
    rows = np.repeat(range(len(bags)), [len(bag.words) for bag in bags])
    query = bag_of(
        bags[3].frames, bags[3].words, bags[3].photo.descriptors[bags[3].features] + rng.normal(size=(33, 128))
    )
    plain = np.zeros(len(bags), int)
    for word, values in zip(query.words, query.photo.descriptors @ rotation(128, BITS), strict=True):
        medians = np.median(stored[words == word], axis=0)
        near = ((values > medians) != (stored > medians)).sum(axis=1) <= MAX_DISTANCE_BITS
        plain += np.bincount(rows[near & (words == word)], minlength=len(bags))
    index = HammingEmbedding(bags, SIZE)
    assert np.bincount(index.rows[index.votes(query).postings], minlength=len(bags)).tolist() == plain.tolist()
    assert index.search(query).rows[0] == 3


def test_weak_geometry_keeps_the_votes_that_agree_on_a_change_of_scale(rng, random_frames):
    frames, words = random_frames(100), np.arange(100)
    bags = [bag_of(rng.permutation(frames), words), bag_of(frames * 1.7, words)]
    unrelated, enlarged = WeakGeometry(BagOfWords(bags, 100), bags).search(bag_of(frames, words)).scores
    assert enlarged == pytest.approx(1)
    assert unrelated < 0.5


def test_vlad_is_the_normalised_sum_of_residuals_under_each_word(bags, rng):
    centres, plain = rng.normal(size=(SIZE, 128)).astype(np.float32), np.zeros((SIZE, 128))
    for word, feature in zip(bags[0].words, bags[0].features, strict=True):
        plain[word] += bags[0].photo.descriptors[feature] - centres[word]
    np.testing.assert_allclose(vlad(bags[0], centres), plain.ravel() / np.linalg.norm(plain), atol=1e-6)
    assert not vlad(bags[1], centres).any()
