import numpy as np
import pytest

from search.vision.indexing.segment import Vectors


@pytest.fixture
def vectors(rng):
    exact = rng.normal(size=(60, 32))[rng.integers(60, size=3000)] + rng.normal(0, 0.5, (3000, 32))
    return Vectors.build((exact / np.linalg.norm(exact, axis=1, keepdims=True)).astype(np.float32))


def test_a_tenth_of_the_comparisons_finds_the_nearest_vectors(vectors):
    assert len(vectors.centres) > 100
    for query in vectors.exact[:20]:
        scores = vectors.similarity(query, np.ones(3000, bool), 300)
        np.testing.assert_array_equal(np.argsort(-scores)[:10], np.argsort(-vectors.exact @ query)[:10])


def test_the_few_photos_that_a_visitor_may_see_are_all_compared_exactly(vectors):
    allowed = np.arange(3000) % 100 == 0
    scores = vectors.similarity(vectors.exact[1], allowed, 300)
    np.testing.assert_allclose(scores[allowed], vectors.exact[allowed] @ vectors.exact[1], atol=1e-6)
