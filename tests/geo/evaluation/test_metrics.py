import pytest

from geo.evaluation.outcomes import average_precision, calibration, interpolated_precision, located_at_precision, sweep


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        ("abxy", 1),
        ("axby", (1 + (1 / 2 + 2 / 3) / 2) / 2),
        ("xayb", ((0 + 1 / 2) / 2 + (1 / 3 + 2 / 4) / 2) / 2),
        ("ax", 1 / 2),
        ("xy", 0),
        ("", 0),
    ],
)
def test_average_precision_integrates_by_trapezoids(ranking, expected):
    assert average_precision(ranking, {"a", "b"}, set()) == pytest.approx(expected)


def test_junk_neither_helps_nor_harms():
    assert average_precision("jakxb", {"a", "b"}, {"j", "k"}) == average_precision("axb", {"a", "b"}, set())


def test_interpolated_precision_looks_ahead_and_ends_at_zero():
    assert interpolated_precision("xjab", set("abc"), {"j"}, [0, 0.5, 1]) == [2 / 3, 2 / 3, 0]


def test_a_sweep_keeps_equal_confidences_together():
    curve = sweep([0.5, 0.9, 0.5, 0.1], right=[1, 1, 0, 1], covered=[1, 1, 1, 0])
    assert [column.tolist() for column in curve] == [[0.9, 0.5, 0.1], [1, 3, 4], [1, 2, 3], [1, 2, 2]]


def test_the_best_threshold_may_lie_beyond_an_early_mistake():
    right = [True, False] + [True] * 18 + [False, True]
    curve = sweep(range(22, 0, -1), right, [True] * 22)
    assert located_at_precision(curve, 0.95) == 19
    assert located_at_precision(curve, 0.96) == 1


@pytest.mark.parametrize("right", [[], [False]])
def test_nothing_is_located_without_a_right_answer(right):
    assert located_at_precision(sweep([1] * len(right), right, right), 0.95) == 0


def test_calibration_counts_each_band():
    bands = calibration([0.25, 0.125, 0.75, 1.0], [False, True, True, True], bins=2)
    assert bands == [(0.1875, 1, 2), (0.875, 2, 2)]
