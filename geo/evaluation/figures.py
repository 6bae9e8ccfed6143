"""The figures that sum up a set's outcomes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from geo.evaluation.outcomes import NEAR_M, RIGHT_M, Outcome, Sweep, located_at_precision, sweep
from geo.evaluation.sets import Articles, PhotoSet, SetQuery
from geo.guess.guesses import SURE
from geo.places.gazetteer.entries import wiki_title
from search.formats.files import printable_name

WANTED_PRECISION = 0.95
WORLD_KM = (1, 25, 200, 750, 2500)
USEFUL_KM = 750


@dataclass(frozen=True)
class Figure:
    label: str
    value: float | None  # None when there was nothing to count
    unit: str
    count: int | None  # None for a mean or a median
    total: int

    def __str__(self) -> str:
        basis = f"of {self.total}" if self.count is None else f"{self.count}/{self.total}"
        return f"{'none' if self.value is None else f'{self.value:.1f}{self.unit}'} ({basis})"


Figures = dict[str, Figure]


@dataclass(frozen=True)
class Result:
    photo_set: PhotoSet
    outcomes: list[Outcome]
    figures: Figures
    method: str = ""  # none for the product itself

    @property
    def title(self) -> str:
        return printable_name(self.photo_set.folder) + (f", by {self.method}" if self.method else "")


def score(photo_set: PhotoSet, outcomes: list[Outcome]) -> Figures:
    if not photo_set.source:
        return score_guesses(outcomes) | {"uncovered_located": _location(outcomes)["uncovered_located"]}
    figures = score_rankings(photo_set, outcomes)
    if photo_set.is_retrieval:
        return figures
    figures |= _location(outcomes)
    if photo_set.has_landmarks:
        figures |= _landmarks(outcomes)
    if photo_set.articles:
        figures |= _naming(outcomes, photo_set.articles)
    return figures


def score_rankings(photo_set: PhotoSet, outcomes: list[Outcome]) -> Figures:
    """The figures that need no confidence."""
    if photo_set.is_retrieval:
        return {
            "map_medium": _mean("mAP, medium", (outcome.medium_precision for outcome in outcomes)),
            "map_hard": _mean("mAP, hard", (outcome.hard_precision for outcome in outcomes)),
        }
    errors_m = [outcome.guess_error_m for outcome in outcomes if outcome.query.covered]
    figures = {"recall_25m": _share(f"Recall at {NEAR_M} m", (error_m <= NEAR_M for error_m in errors_m))}
    if photo_set.has_landmarks:
        figures["best_guess"] = _share("Best guess is the right landmark", (error_m <= RIGHT_M for error_m in errors_m))
    return figures


def score_guesses(outcomes: list[Outcome]) -> Figures:
    known = [outcome for outcome in outcomes if outcome.query.position]
    sure = [o for o in known if o.guess and o.guess.confidence >= SURE and o.guess.radius_m <= USEFUL_KM * 1000]
    figures = {
        f"within_{km}km": _share(f"Best guess within {km:,} km", (o.guess_error_m <= km * 1000 for o in known))
        for km in WORLD_KM
    }
    return figures | {
        "sure_guesses": _ratio(f"First guess of {SURE:.0%} or more, to {USEFUL_KM} km or less", len(sure), len(known)),
        "sure_guesses_right": _share("Of those, right", (o.guess_is_right for o in sure)),
    }


def score_views(queries: list[SetQuery], views: Mapping[Path, list[Path]]) -> Figures:
    """`views` gives each centre's other members. A photo is labelled if some query lists it as easy, hard or junk."""
    listed_by: dict[Path, set[int]] = {}
    for number, query in enumerate(queries):
        for path in query.easy | query.hard | query.junk:
            listed_by.setdefault(path, set()).add(number)
    pairs = [(centre, member) for centre, members in views.items() for member in members]
    clustered = {path for pair in pairs for path in pair}
    agree = (bool(listed_by[a] & listed_by[b]) for a, b in pairs if a in listed_by and b in listed_by)
    easy = {path for query in queries for path in query.easy}
    return {
        "view_purity": _share("View members that share a query with their centre", agree),
        "view_coverage": _share("Easy photos in a view with others", (path in clustered for path in easy)),
    }


def confidence_sweep(outcomes: list[Outcome]) -> Sweep:
    answered = [outcome for outcome in outcomes if outcome.position]
    return sweep([o.confidence for o in answered], [o.right for o in answered], [o.query.covered for o in answered])


def _location(outcomes: list[Outcome]) -> Figures:
    covered = [outcome for outcome in outcomes if outcome.query.covered]
    located = [outcome for outcome in outcomes if outcome.located]
    radii = [outcome.radius_m for outcome in located]
    best = located_at_precision(confidence_sweep(outcomes), WANTED_PRECISION)
    return {
        "located": _share("Located, at the default threshold", (o.located and o.right for o in covered)),
        "precision": _share("Precision of located", (o.right for o in located)),
        "located_at_95": _ratio(f"Located at {WANTED_PRECISION:.0%} precision, best threshold", best, len(covered)),
        "uncovered_located": _share("Uncovered, yet located", (o.located for o in outcomes if not o.query.covered)),
        "inside_radius": _share("Located inside their own radius", (o.error_m <= o.radius_m for o in located)),
        "median_radius": Figure("Median radius of located", median(radii) if radii else None, " m", None, len(radii)),
    }


def _landmarks(outcomes: list[Outcome]) -> Figures:
    covered = [outcome for outcome in outcomes if outcome.query.covered]
    return {
        "answered": _share("Located or likely, and right", (o.right for o in covered)),
        "answered_precision": _share("Precision of located or likely", (o.right for o in outcomes if o.position)),
    }


def _naming(outcomes: list[Outcome], articles: dict[str, Articles]) -> Figures:
    placed = [(o, articles[o.query.landmark]) for o in outcomes if o.query.covered and o.right]
    named = [_named_rightly(outcome, truth) for outcome, truth in placed]
    linked = [_linked_rightly(outcome, truth) for outcome, truth in placed]
    required = [truth.in_gazetteer for _, truth in placed]
    both = (name and (link or not needed) for name, link, needed in zip(named, linked, required, strict=True))
    strangers = (o.name is not None for o in outcomes if not o.position and not o.recognised)
    return {
        "right_name": _share("Right name first, of those placed rightly", named),
        "right_name_and_article": _share("The same, with the right article if the table has it", both),
        "named_without_evidence": _share("Named, though neither placed nor recognised", strangers),
    }


def _named_rightly(outcome: Outcome, truth: Articles) -> bool:
    names = {_plain_name(name) for name in (outcome.query.landmark, *truth.titles)}
    return outcome.name is not None and _plain_name(outcome.name) in names


def _linked_rightly(outcome: Outcome, truth: Articles) -> bool:
    return wiki_title(outcome.article_url or "") in truth.titles


def _plain_name(name: str) -> str:
    """Without case, accents, punctuation, or a qualifier after a comma or in brackets."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", re.split(r", | \(", name)[0]))).casefold()


def _ratio(label: str, count: int, total: int) -> Figure:
    return Figure(label, 100 * count / total if total else None, "%", count, total)


def _share(label: str, facts: Iterable[bool]) -> Figure:
    listed = list(facts)
    return _ratio(label, sum(listed), len(listed))


def _mean(label: str, shares: Iterable[float | None]) -> Figure:
    listed = [share for share in shares if share is not None]
    return Figure(label, 100 * fmean(listed) if listed else None, "", None, len(listed))
