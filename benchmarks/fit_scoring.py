"""Fits the coefficients in search/vision/parameters.py, and reports how they do on places that they were not fitted to.

usage: python -m benchmarks.fit_scoring STREETS SIGHTS STRANGERS

Each set is cut in two, by area or by landmark. The figures come from fitting to one half and judging the other, both
ways round; the coefficients that are printed last are fitted to both. Sample towns are added as hard negatives.
"""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.in_memory import DescribedSet, set_up_engine
from benchmarks.trials import COVERED_M, STRANGER_M, Trial, read_strangers, set_trials, town_trials
from geo.evaluation.outcomes import RIGHT_M
from geo.evaluation.sets import read_set
from search.common.geometry import distance_m
from search.vision.parameters import RADIUS, RIVALRY, SCORING, VOTING, PairTerms, PlaceTerms, Scoring
from search.vision.ranking.fusion import is_unrivalled, log_odds, pair_terms

HINT_M = 2000
GROUPS = ("collection", "kind", "by_sift_alone", "foreign", "nearest_m")
RIDGE = 1.0
RANKING_WEIGHT = 3.0
RANKING_SHARPNESS = 1.5
HOPELESS = 0.01  # bounds the loss from a query whose right photos look the other way


class Place(NamedTuple):
    terms: PlaceTerms
    confidence: float
    status: str
    error_m: float


def weight_of(trial: Trial) -> float:
    """A whole set is the usual case."""
    return 2.0 if trial.kind == "whole" and not trial.foreign else 1.0


def fit_pairs(trials: Sequence[Trial]) -> PairTerms[float]:
    """Calibrated log-odds for each pair, which also put a right photo first."""
    trials = [trial for trial in trials if not is_unrivalled(trial.hits.cues).any()]
    terms = pair_terms(np.concatenate([trial.hits.cues for trial in trials]))
    errors_m = np.concatenate([trial.errors_m for trial in trials])
    owner = np.repeat(np.arange(len(trials)), [len(trial.hits.rows) for trial in trials])
    weights, right = np.array([weight_of(trial) for trial in trials]), errors_m <= COVERED_M
    # A photo from down the street may show the same things: it is no false match, but it should not come first.
    judged = weights[owner] * (right | (errors_m > RIVALRY.same_place_m))
    listed = right | (errors_m > VOTING.cluster_m)
    ranked = RANKING_WEIGHT * weights * (np.bincount(owner, right, len(trials)) > 0)

    def loss(coefficients: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = terms @ coefficients
        shares = np.exp(np.clip(RANKING_SHARPNESS * odds, -60, 60)) * listed
        shares /= np.bincount(owner, shares)[owner] + 1e-30
        won = np.bincount(owner, shares * right, len(trials))
        value = judged @ np.logaddexp(0, np.where(right, -odds, odds)) - ranked @ np.log(won + HOPELESS)
        slopes = RANKING_SHARPNESS * (ranked / (won + HOPELESS))[owner] * shares * (won[owner] - right)
        return value, (slopes + judged * (expit(odds) - right)) @ terms

    return PairTerms(*_minimise(loss, len(PairTerms._fields)))


def _minimise(loss: Callable[[NDArray[np.float64]], tuple[float, NDArray[np.float64]]], count: int) -> list[float]:
    def ridged(coefficients: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        value, gradient = loss(coefficients)
        return value + RIDGE * coefficients @ coefficients, gradient + 2 * RIDGE * coefficients

    return minimize(ridged, np.zeros(count), jac=True, method="L-BFGS-B").x.round(2).tolist()


def fit_scoring(trials: Sequence[Trial]) -> Scoring:
    seeing, blind = ([trial for trial in trials if trial.by_sift_alone == alone] for alone in (False, True))
    return dataclasses.replace(SCORING, with_model=fit_pairs(seeing), by_sift_alone=fit_pairs(blind))


def rescored(trial: Trial, scoring: Scoring) -> Trial:
    hits = dataclasses.replace(trial.hits, odds=log_odds(trial.hits.cues, scoring))
    return dataclasses.replace(trial, hits=hits.best_first())


def best_place(trial: Trial, coefficients: PlaceTerms, hint_m: float = np.inf) -> Place | None:
    """The hint is a circle round the true position."""
    from geo.locate.estimate import estimate_places

    hits = trial.hits.subset(np.flatnonzero(trial.errors_m < hint_m))
    places = estimate_places(hits, trial.positions[hits.rows], np.ones(len(hits.rows), np.intp), coefficients)
    best = max(places, key=lambda place: place.location.confidence, default=None)
    return best and Place(
        best.terms, best.location.confidence, best.status, float(distance_m(trial.truth, best.location.position))
    )


def fit_places(trials: Sequence[Trial]) -> PlaceTerms:
    """Calibrated log-odds for the best place."""
    found = [(trial, best) for trial in trials if (best := best_place(trial, VOTING.coefficients))]
    rows = [(place.terms, place.error_m <= RIGHT_M, weight_of(trial)) for trial, place in found]
    terms, right, weights = map(np.array, zip(*rows, strict=True))

    def loss(coefficients: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = terms @ coefficients
        return weights @ np.logaddexp(0, np.where(right, -odds, odds)), weights * (expit(odds) - right) @ terms

    return PlaceTerms(*_minimise(loss, len(PlaceTerms._fields)))


def fit(trials: Sequence[Trial]) -> tuple[Scoring, PlaceTerms]:
    scoring = fit_scoring(trials)
    return scoring, fit_places([rescored(trial, scoring) for trial in trials])


def out_of_fold(trials: Sequence[Trial]) -> pandas.DataFrame:
    """A row for each trial, judged by the coefficients of the other fold."""
    fitted, rows = [fit([trial for trial in trials if trial.fold != fold]) for fold in (0, 1)], []
    for trial in trials:
        scoring, coefficients = fitted[trial.fold]
        trial = rescored(trial, scoring)
        if best := best_place(trial, coefficients):
            hinted = best_place(trial, coefficients, HINT_M) if trial.kind == "whole" else None
            row = {"confidence": best.confidence, "status": best.status, "error_m": best.error_m}
            row["hinted_status"] = hinted and hinted.status
            row["falsely_verified"] = (trial.hits.verified & (trial.errors_m > RADIUS.wrong_geotag_m)).any()
            rows.append(row | {name: getattr(trial, name) for name in GROUPS})
    return pandas.DataFrame(rows)


def print_report(table: pandas.DataFrame) -> None:
    def share(flags: pandas.Series) -> str:
        return f"{flags.mean():.1%} ({flags.sum()}/{len(flags)})" if len(flags) else ""

    table = table.assign(
        right=table.error_m <= RIGHT_M,
        located=table.status == "located",
        likely=table.status == "likely",
        kind=table.kind.mask(table.foreign, "foreign").mask(table.by_sift_alone, "SIFT alone"),
    )
    print("| Collection | Recall at 25 m | Located | Precision | `likely` right | Strangers `located` | `likely` |")
    for name, rows in table.groupby(["collection", "kind"]):
        covered, strangers = rows[rows.nearest_m <= COVERED_M], rows[rows.nearest_m > STRANGER_M]
        columns = [covered.error_m <= COVERED_M, covered.located & covered.right, rows.right[rows.located]]
        columns += [rows.right[rows.likely], strangers.located, strangers.likely]
        print("|", " | ".join([", ".join(name), *map(share, columns)]), "|")
    real = table[table.collection != "towns"]
    for name, rows in (("all real photos", real), ("whole sets", real[real.kind == "whole"])):
        print(f"\nStated confidence and the share right, in {name}")
        for _, band in rows.groupby(rows.confidence * 10 // 1):
            print(f"  {band.confidence.mean():.0%}: {share(band.right)}")
    kept = real[(real.kind == "whole") & real.located & real.right].hinted_status == "located"
    print(f"\nStill located with a hint of {HINT_M} m: {share(kept)}")
    print(f"Searches that verify a photo of another place: {share(real.falsely_verified)}")


def print_fit(trials: Sequence[Trial]) -> None:
    print_report(out_of_fold(trials))
    scoring, places = fit(trials)
    print(f"with_model = {scoring.with_model}\nby_sift_alone = {scoring.by_sift_alone}\ncoefficients = {places}")


def main() -> None:
    set_up_engine()
    *sets, elsewhere = map(Path, sys.argv[1:])
    streets, sights, strangers = map(DescribedSet.of, [*map(read_set, sets), read_strangers(elsewhere)])
    print_fit([*set_trials(sights, strangers, streets), *set_trials(streets, strangers, sights), *town_trials()])


if __name__ == "__main__":
    main()
