import numpy as np
import pytest

from search.vision.features.codes import pack_signs, unpack_signs
from search.vision.indexing.inverted_file import InvertedFile, score_within
from search.vision.indexing.vocabulary import Signature, Vocabulary


@pytest.fixture
def photos(random_codes):
    return [random_codes(count) for count in (60, 0, 1, 90, 75)]


@pytest.fixture
def vocabulary(photos):
    return Vocabulary.train(np.concatenate(photos), 24)


def test_scores_agree_with_the_kernel_written_out(rng, photos, vocabulary):
    stored = [vocabulary.sign(codes) for codes in photos]
    query = vocabulary.sign(photos[3][:50], rng.random(50, np.float32), assignments=2)

    def plain(photo):
        cosines = unpack_signs(query.residuals) @ unpack_signs(photo.residuals).T / 128
        votes = (query.words[:, None] == photo.words) * np.maximum(cosines, 0) ** 3 * query.weights[:, None]
        return votes.sum() / np.sqrt((len(photo.words) + 30) * (query.weights.sum() + 30))

    scores = score_within([InvertedFile.build(stored, 24)], query, [np.ones(5, bool)], 1000)
    np.testing.assert_allclose(scores, [plain(photo) for photo in stored], rtol=1e-4)
    assert scores.argmax() == 3


def test_merging_gives_what_building_from_the_kept_photos_gives(photos, vocabulary):
    stored = [vocabulary.sign(codes) for codes in photos]
    parts = InvertedFile.build(stored[:3], 24), InvertedFile.build(stored[3:], 24)

    merged = InvertedFile.merge(parts, [np.array([False, True, True]), np.array([False, True])])

    built = InvertedFile.build([stored[1], stored[2], stored[4]], 24)
    for name in ("starts", "rows", "residuals", "lengths"):
        np.testing.assert_array_equal(getattr(merged, name), getattr(built, name))


def test_a_burst_of_one_feature_counts_once(photos, vocabulary):
    once, burst = vocabulary.sign(photos[2]), vocabulary.sign(np.repeat(photos[2], 50, axis=0))
    for single, repeated in zip(once, burst, strict=True):
        np.testing.assert_array_equal(single, repeated)


def test_a_word_is_the_majority_of_its_codes(rng, random_codes):
    centre = random_codes(1)
    noisy = pack_signs(unpack_signs(centre) * rng.choice([1, -1], (101, 256), p=[0.8, 0.2]))
    np.testing.assert_array_equal(Vocabulary.train(noisy, 1).centres, centre)


def test_a_vocabulary_of_nothing_still_signs(random_codes):
    assert Vocabulary.train(random_codes(0), 10).sign(random_codes(3), assignments=3).words.tolist() == [0]


def test_a_tight_budget_drops_the_commonest_word_first(rng):
    residuals = rng.integers(0, 2**64, (2, 2), dtype=np.uint64)
    both = Signature(np.int32([0, 1]), residuals, np.ones(2, np.float32))
    common = Signature(*(column[:1] for column in both))
    files = [InvertedFile.build([common] * 50, 2), InvertedFile.build([common, both], 2)]

    allowed = [np.ones(50, bool), np.ones(2, bool)]

    assert (score_within(files, both, allowed, 53) > 0).all()
    assert np.flatnonzero(score_within(files, both, allowed, 52)).tolist() == [51]
    assert np.flatnonzero(score_within(files, both, [~allowed[0], allowed[1]], 3)).tolist() == [50, 51]
