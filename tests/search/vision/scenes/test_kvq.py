import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from search.vision.scenes.kvq import cover, cover_by_programme, cover_greedily

either_method = pytest.mark.parametrize("method", [cover_by_programme, cover_greedily])


def scattered(seed, count, radius=0.2):
    points = np.random.default_rng(seed).random((count, 2))
    return cdist(points, points) < radius


@either_method
@pytest.mark.parametrize("count", [1, 2, 17, 90])
def test_every_point_is_covered_and_no_centre_is_redundant(method, count):
    for seed in range(5):
        near = scattered(seed, count)
        clusters = near[method(csr_array(near))]
        times = clusters.sum(axis=0)
        assert times.min() >= 1
        assert all(times[cluster].min() == 1 for cluster in clusters)
        assert np.all(np.diff(clusters.sum(axis=1)) <= 0)


def test_the_greedy_cover_is_nearly_as_small_as_the_programmes():
    cases = [csr_array(scattered(seed, 100)) for seed in range(20)]
    greedy, solved = (
        np.array([len(method(case)) for case in cases]) for method in (cover_greedily, cover_by_programme)
    )
    assert solved.sum() < greedy.sum() <= 1.2 * solved.sum()
    assert np.all(greedy <= 1.4 * solved)


def test_the_programme_finds_the_one_best_cover_of_a_row_of_points():
    row = np.arange(9)
    assert cover_by_programme(csr_array(abs(row[:, None] - row) <= 1)).tolist() == [1, 4, 7]


@either_method
def test_the_earlier_of_equal_rows_wins(method):
    assert method(csr_array(np.kron(np.eye(2), np.ones((40, 40))))).tolist() == [0, 40]


@either_method
def test_clusters_overlap(method):
    row = np.arange(5)
    near = abs(row[:, None] - row) <= 1
    assert near[method(csr_array(near))].sum(axis=0).tolist() == [1, 1, 2, 1, 1]


@either_method
def test_a_point_that_no_candidate_reaches_is_left_out(method):
    assert method(csr_array([[1, 0, 0, 0], [0, 0, 0, 0], [5, 9, 0, 0]])).tolist() == [2]


@either_method
@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 3)])
def test_nothing_to_cover_needs_no_centres(method, shape):
    assert method(csr_array(shape)).tolist() == []


def test_a_large_input_is_covered():
    near = scattered(0, 1500, 0.05)
    assert near[cover(csr_array(near))].any(axis=0).all()
