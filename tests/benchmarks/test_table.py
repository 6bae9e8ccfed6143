from benchmarks.measurement import Measurement, subset
from benchmarks.table import compare, to_markdown
from geo.evaluation.figures import Figure
from geo.evaluation.sets import read_set

TURNED = {"turned_ms": 500, "turned_recognised": 3, "turned_queries": 4}


def measured(medium, hard, **costs):
    figures = {"map_medium": Figure("medium", medium, "", None, 70), "map_hard": Figure("hard", hard, "", None, 70)}
    return Measurement(figures=figures, details=TURNED, **costs)


def test_each_target_is_judged_on_the_right_side():
    ours = measured(73, 50, index_ms=100, query_ms=181, pair_ms=1, stored_kb=31)
    theirs = measured(45, 25, index_ms=400, query_ms=900, pair_ms=28, stored_kb=400)
    rows = compare("set", ours, theirs)
    assert [row.met for row in rows] == [True, False, True, False, True, False, None]
    assert "| set | hard | 50.0 (of 70) | 25.0 (of 70) | 2 | at least 51 | **missed** |" in to_markdown(rows)


def test_street_photos_have_targets_of_their_own():
    figures = {"recall_25m": Figure("recall", 60, "%", 60, 100)}
    ours, theirs = (
        Measurement(figures=figures, details=TURNED, index_ms=index_ms, query_ms=query_ms, pair_ms=1, stored_kb=30)
        for index_ms, query_ms in ((55, 81), (92, 160))
    )
    assert [row.met for row in compare("set", ours, theirs)] == [True, True, False, None, True, None]


def test_a_subset_keeps_the_references_nearest_its_queries(town, tmp_path):
    part = subset(read_set(town), 5, tmp_path)
    assert [query.landmark for query in part.queries] == ["Amber Town Hall"]
    assert [path.name[:5] for path in part.references] == ["amber"] * 4
    assert len(part.source.read_text().splitlines()) == 5
