import numpy as np
import pytest

from search.lab.retrieval.bag_of_words import BagOfWords
from search.lab.retrieval.expansion import IterativeExpansion, JointExpansion, SceneIndex, link_photos, scene_map, union
from search.lab.retrieval.verification import MOST_PAIRS_PER_WORD, Verification, shared_words
from tests.search.lab.bags import WORDS, shuffled, street


@pytest.fixture
def seasons():
    """A query and three photos of one wall, each sharing features only with the next; then a photo of another."""
    view = street(3)
    wall = view(0)
    return [*(wall.take(np.flatnonzero(np.isin(wall.features % 5, [k, k + 1]))) for k in range(4)), view(2)]


@pytest.mark.parametrize("counts", [(0, 5), (1, 1), (40, 70), (80, 80), (8, 400)])
def test_tentative_matches_are_all_pairs_of_a_word_that_is_not_a_texture(counts, rng):
    a, b = (np.sort(rng.integers(10, size=count, dtype=np.int32)) for count in counts)
    plain = [
        (i, j) for i, j in np.argwhere(a[:, None] == b) if (a == a[i]).sum() * (b == b[j]).sum() <= MOST_PAIRS_PER_WORD
    ]
    assert list(zip(*shared_words(a, b), strict=True)) == plain


def test_verification_puts_the_right_arrangement_before_the_same_words():
    view = street(2)
    query, bags = view(0, 0.5), [shuffled(view(0, 0.5)), view(0.2)]
    by_words = BagOfWords(bags, WORDS).search(query)
    verified = Verification(bags).rerank(query, by_words)
    assert (by_words.rows.tolist(), verified.rows.tolist(), list(verified.alignments)) == ([0, 1], [1, 0], [1])


@pytest.mark.parametrize("join", [union, scene_map])
def test_expansion_finds_a_photo_that_shares_no_word_with_the_query(seasons, join):
    query, *bags = seasons
    index = BagOfWords(bags, WORDS)
    assert index.search(query).rows.tolist() == [0]
    assert JointExpansion(index, Verification(bags), join).rerank(query, index.search(query)).rows.tolist() == [0, 1]


def test_iterative_expansion_goes_on_from_what_it_has_found(seasons):
    query, *bags = seasons
    index = BagOfWords(bags, WORDS)
    assert set(IterativeExpansion(index, Verification(bags)).rerank(query, index.search(query)).rows) == {0, 1, 2}


def test_expansion_does_not_drift_out_of_the_query_s_region():
    view = street(3)
    query, bags = view(0), [view(0.5), view(1.1)]
    index = BagOfWords(bags, WORDS)
    assert IterativeExpansion(index, Verification(bags)).rerank(query, index.search(query)).rows.tolist() == [0]


def test_a_scene_that_matches_gives_all_its_photos_from_its_centre_out(seasons):
    query, *bags = seasons
    scenes = SceneIndex(bags, WORDS, link_photos(bags, BagOfWords(bags, WORDS)))
    centre, *others = scenes.search(query).rows
    assert (centre, set(others), len(scenes.members)) == (1, {0, 2}, 2)
    assert scenes.search(bags[3]).rows.tolist() == [3]
