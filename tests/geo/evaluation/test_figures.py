from pathlib import Path

import pytest

from geo.evaluation.figures import score, score_views
from geo.evaluation.outcomes import Outcome
from geo.evaluation.sets import Articles, PhotoSet, SetQuery
from search.common.geometry import Position

TRUTH = Position(0, 0)


def north(metres):
    return Position(metres / 111_195, 0)


def paths(letters):
    return frozenset(map(Path, letters))


def answer(metres, *, covered=True, landmark="", **fields):
    query = SetQuery(path=Path("q"), position=TRUTH, covered=covered, landmark=landmark)
    return Outcome(**{"query": query, "best_guess": north(metres), "position": north(metres)} | fields)


def figures(outcomes, *, is_retrieval=False, **fields):
    queries = [outcome.query for outcome in outcomes]
    fields |= {"folder": Path(), "source": Path(), "references": {}}
    return score(PhotoSet(is_retrieval=is_retrieval, queries=queries, **fields), outcomes)


def counts(scored):
    return {key: (figure.count, figure.total) for key, figure in scored.items()}


def test_medium_counts_easy_and_hard_while_hard_ignores_the_easy():
    mixed = SetQuery(path=Path("q"), easy=paths("e"), hard=paths("h"), junk=paths("j"))
    only_easy = SetQuery(path=Path("r"), easy=paths("e"))
    ranking = list(map(Path, "ejxh"))
    scored = figures([Outcome(query=query, ranking=ranking) for query in (mixed, only_easy)], is_retrieval=True)
    assert scored["map_medium"].value == pytest.approx(100 * ((1 + (1 / 2 + 2 / 3) / 2) / 2 + 1) / 2)
    assert str(scored["map_hard"]) == "25.0 (of 1)"


def test_location_figures_count_what_their_definitions_say():
    scored = figures(
        [
            answer(10, located=True, radius_m=20, confidence=0.99),
            answer(60, located=True, radius_m=30, confidence=0.98),
            answer(500, located=True, radius_m=40, confidence=0.9),
            answer(20, confidence=0.5),
            answer(24, position=None),
            answer(900, covered=False, located=True, radius_m=70, confidence=0.8),
            answer(900, covered=False, position=None),
        ]
    )
    assert counts(scored) == {
        "recall_25m": (3, 5),
        "located": (2, 5),
        "precision": (2, 4),
        "located_at_95": (2, 5),
        "uncovered_located": (1, 2),
        "inside_radius": (1, 4),
        "median_radius": (None, 4),
    }
    assert (str(scored["recall_25m"]), str(scored["median_radius"])) == ("60.0% (3/5)", "35.0 m (of 4)")


def test_a_share_of_nothing_has_no_value():
    assert str(figures([answer(0, position=None, best_guess=None)])["precision"]) == "none (0/0)"


def test_landmark_figures_count_likely_answers_too():
    outcomes = [answer(0, landmark="A"), answer(0, landmark="A", position=None), answer(200, landmark="A")]
    scored = counts(figures([*outcomes, answer(5000, covered=False)]))
    assert (scored["best_guess"], scored["answered"], scored["answered_precision"]) == ((2, 3), (1, 3), (1, 3))


def test_naming_needs_the_article_only_where_the_table_has_it():
    articles = {"Panthéon, Paris": Articles(["Panthéon (Paris)"], True), "Mill": Articles(["Old Mill"], False)}
    link = "https://en.wikipedia.org/wiki/Panth%C3%A9on_(Paris)"
    outcomes = [
        answer(0, landmark="Panthéon, Paris", name="Pantheon", article_url=link),
        answer(0, landmark="Panthéon, Paris", name="Panthéon"),
        answer(0, landmark="Panthéon, Paris", name="Paris"),
        answer(0, landmark="Mill", name="old mill"),
        answer(0, landmark="Mill"),
        answer(900, landmark="Mill", name="Old Mill"),
        answer(900, covered=False, position=None, name="Old Mill"),
        answer(900, covered=False, position=None, name="Poster", recognised=True),
        answer(900, covered=False, position=None),
    ]
    scored = counts(figures(outcomes, articles=articles))
    assert scored["right_name"] == (3, 5)
    assert scored["right_name_and_article"] == (2, 5)
    assert scored["named_without_evidence"] == (1, 2)


def test_view_figures_pass_over_unlabelled_photos():
    queries = [SetQuery(path=Path("q"), easy=paths("abz"), junk=paths("c")), SetQuery(path=Path("r"), easy=paths("d"))]
    views = {Path("a"): list(paths("bcdx")), Path("y"): list(paths("d"))}
    assert counts(score_views(queries, views)) == {"view_purity": (2, 3), "view_coverage": (3, 4)}
