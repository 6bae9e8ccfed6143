import numpy as np
import pytest

from search.vision.indexing.vectors import Vectors, similarity_within

EVERYTHING = np.ones(3000, bool)


def around_subjects(rng, subjects):
    exact = rng.normal(size=(subjects, 128))[rng.integers(subjects, size=3000)] + rng.normal(0, 0.5, (3000, 128))
    return (exact / np.linalg.norm(exact, axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture
def exact(rng):
    return around_subjects(rng, 60)


def test_a_tenth_of_the_comparisons_finds_the_nearest_vectors(exact):
    vectors = Vectors.build(exact)
    for query in exact[:20]:
        scores = similarity_within([vectors], query, [EVERYTHING], 300)
        assert np.count_nonzero(scores) < 400
        np.testing.assert_allclose(np.sort(scores)[-10:], np.sort(exact @ query)[-10:], atol=0.005)


def test_the_budget_goes_to_the_batch_that_holds_the_like_photos(rng, exact):
    town = around_subjects(rng, 3)
    scores = similarity_within([Vectors.build(exact), Vectors.build(town)], town[0], [EVERYTHING] * 2, 300)
    assert not scores[:3000].any()
    assert np.count_nonzero(scores) >= 300


def test_the_few_photos_that_a_visitor_may_see_are_all_compared(exact):
    allowed = np.arange(3000) % 100 == 0
    scores = similarity_within([Vectors.build(exact)], exact[1], [allowed], 300)
    np.testing.assert_allclose(scores, exact @ exact[1] * allowed, atol=0.005)
