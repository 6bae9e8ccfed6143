import numpy as np

from search.vision.parameters import DIFFUSING
from search.vision.ranking.ordering import diffuse


def graph(pairs):
    ends = np.array(pairs, np.intp).reshape(-1, 2)

    def edges_of(rows):
        touching = ends[np.isin(ends, rows).any(axis=1)]
        return touching, np.full(len(touching), 5.0)

    return edges_of


def test_heat_agrees_with_walking_step_by_step(rng):
    pairs = [(a, b) for a in range(12) for b in range(a) if rng.random() < 0.5]
    adjacency = np.zeros((12, 12))
    adjacency[tuple(np.transpose(pairs))] = 1
    adjacency += adjacency.T
    step = adjacency / np.sqrt(np.outer(*[adjacency.sum(axis=1)] * 2))
    start = np.eye(12)[7] * 2 + np.eye(12)[3]
    plain = sum(np.linalg.matrix_power(DIFFUSING.onward_chance * step, n) @ start for n in range(400))

    spread = diffuse(np.array([7, 3]), np.array([2.0, 1.0]), graph(pairs))

    assert sorted(spread.rows) == list(range(12))
    np.testing.assert_allclose(spread.heat, (plain / plain.max())[spread.rows], rtol=1e-5)


def test_heat_does_not_cross_to_an_unconnected_group():
    assert set(diffuse(np.array([1]), np.ones(1), graph([(1, 2), (2, 3), (8, 9)])).rows) == {1, 2, 3}


def test_a_seed_without_edges_keeps_its_heat():
    assert diffuse(np.array([4]), np.ones(1), graph([])).heat.tolist() == [1]


def test_a_huge_neighbourhood_is_cut_to_size():
    assert len(diffuse(np.array([0]), np.ones(1), graph([(0, n) for n in range(1, 5000)])).rows) == DIFFUSING.max_photos
