import numpy as np
import pytest

from search.vision.matching.neighbours import FAR, mutual_neighbours, nearest


def plain_distances(query, stored):
    return np.bitwise_count(query[:, None] ^ stored[None]).sum(axis=2)


@pytest.mark.parametrize("words", [4, 8])
@pytest.mark.parametrize("sizes", [(1, 1), (3, 33), (65, 17), (200, 257)])
def test_mutual_neighbours_agree_with_numpy(random_codes, sizes, words):
    query, stored = (random_codes(size, words) for size in sizes)
    plain = plain_distances(query, stored)
    forward, backward = plain.argmin(axis=1), plain.argmin(axis=0)

    partners, distances = mutual_neighbours(query, stored)

    np.testing.assert_array_equal(distances, plain.min(axis=1))
    np.testing.assert_array_equal(partners, np.where(backward[forward] == np.arange(len(query)), forward, -1))


def test_with_nothing_stored_nobody_has_a_partner(random_codes):
    partners, distances = mutual_neighbours(random_codes(3), random_codes(0))
    assert (partners.tolist(), distances.tolist()) == ([-1] * 3, [FAR] * 3)
    assert len(mutual_neighbours(random_codes(0), random_codes(3))[0]) == 0


def test_opposite_codes_are_the_whole_width_apart(random_codes):
    code = random_codes(1, 8)
    assert nearest(code, ~code, 1)[1].tolist() == [[512]]


@pytest.mark.parametrize(("stored_count", "count"), [(1, 1), (3, 3), (100, 5)])
def test_nearest_agrees_with_sorting(random_codes, stored_count, count):
    query, stored = random_codes(19), random_codes(stored_count)
    plain = plain_distances(query, stored)

    indices, distances = nearest(query, stored, count)

    np.testing.assert_array_equal(indices, np.argsort(plain, axis=1, kind="stable")[:, :count])
    np.testing.assert_array_equal(distances, np.sort(plain, axis=1)[:, :count])
