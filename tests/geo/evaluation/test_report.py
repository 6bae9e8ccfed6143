import re
import sys
from dataclasses import replace
from pathlib import Path

from geo.evaluation.figures import Result, score
from geo.evaluation.outcomes import Outcome
from geo.evaluation.report import confident_mistakes, misses, poor_rankings, write_report
from geo.evaluation.sets import SetQuery, read_set
from search.common.geometry import Position


def town_outcomes(photo_set):
    """The first is right, the next two are wrong, and the rest are unknown."""
    first, second, third, *rest = photo_set.queries
    answer = {"ranking": list(photo_set.references), "position": first.position}
    return [
        Outcome(query=first, located=True, confidence=0.99, **answer),
        Outcome(query=second, confidence=0.4, **answer),
        Outcome(query=third, located=True, confidence=0.9, **answer),
        *(Outcome(query=query, best_guess=Position(0, 0)) for query in rest),
    ]


def test_the_surest_wrong_answer_comes_first(town):
    mistakes = confident_mistakes(town_outcomes(read_set(town)))
    assert [mistake.outcome.query.path.name for mistake in mistakes] == ["query-3.jpg", "query-2.jpg"]


def test_a_miss_is_shown_beside_a_photo_that_it_should_have_found(town):
    photo_set = read_set(town)
    missed = misses(photo_set, town_outcomes(photo_set))
    assert {mistake.other.name.split("-")[0] for mistake in missed} == {"weavers", "juniper", "saltmarket"}


def test_a_poor_ranking_is_shown_with_its_first_wrong_photo():
    query = SetQuery(path=Path("q"), easy=frozenset({Path("a")}), junk=frozenset({Path("j")}))
    outcomes = [Outcome(query=query, ranking=list(map(Path, ranking))) for ranking in ("ax", "jya", "zya")]
    assert [mistake.other.name for mistake in poor_rankings(outcomes)] == ["z", "y"]


def test_the_report_is_self_contained_and_keeps_names_as_text(town, tmp_path):
    photo_set = replace(read_set(town), folder=Path("<b>town"))
    outcomes = town_outcomes(photo_set)
    write_report(tmp_path / "report.html", [Result(photo_set, outcomes, score(photo_set, outcomes))], 36)
    page = (tmp_path / "report.html").read_text()
    assert re.findall(r'(?:src|href)="([^;"]*)', page) == ["data:image/svg+xml"] * 2 + ["data:image/jpeg"] * 10
    assert "&lt;b&gt;town" in page
    assert "50.0% (1/2)" in page


def test_without_matplotlib_the_report_lacks_only_its_curves(town, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    outcomes = town_outcomes(photo_set := read_set(town))
    write_report(tmp_path / "report.html", [Result(photo_set, outcomes, score(photo_set, outcomes))], 36)
    page = (tmp_path / "report.html").read_text()
    assert re.findall(r'src="([^;"]*)', page) == ["data:image/jpeg"] * 10
    assert "pip install matplotlib" in page
    assert "50.0% (1/2)" in page
