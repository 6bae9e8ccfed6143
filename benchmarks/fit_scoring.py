"""Fits the coefficients in search/vision/parameters.py, and prints them.

usage: python -m benchmarks.fit_scoring SET...

Each query is tried against the whole set, by SIFT alone, and against a handful of photos from anywhere or from one
neighbourhood, because confidence must hold in all of these. Sample towns, whose buildings are nearly alike, are
added as hard negatives.
"""

import dataclasses
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from benchmarks.in_memory import DescribedSet, set_up_engine, without_model
from geo.evaluation.sets import read_set
from search.common.geometry import distance_m
from search.sample.town import render_town
from search.vision.parameters import SHORTLISTING, PairTerms, PlaceTerms
from search.vision.ranking.catalogue import Hits
from search.vision.ranking.fusion import pair_terms

RIGHT_M, WRONG_M = 25, 100
TOWN_SEEDS = range(2, 8)  # not the seed of the product's own sample
TOWN_WEIGHT = 2.0
PLACE_WEIGHTS = {"whole": 3.0, "anywhere": 1.0, "nearby": 1.0, "sift": 0.3}
RANKING_WEIGHT = 10.0
RANKING_SHARPNESS = 2.0


@dataclasses.dataclass(frozen=True)
class Trial:
    kind: str
    hits: Hits
    positions: NDArray[np.float64]
    truth: NDArray[np.float64]
    weight: float  # so that a small set is not drowned by a large one

    @property
    def errors_m(self) -> NDArray[np.float64]:
        return distance_m(self.truth, self.positions)


def trials_of(described: DescribedSet, weight: float) -> Iterator[Trial]:
    generator, positions = np.random.default_rng(0), described.catalogue.positions
    rows = np.arange(len(positions))
    for photo, query, errors_m in zip(described.queries, described.photo_set.queries, described.errors_m, strict=True):
        anywhere = np.isin(rows, generator.permutation(rows)[: generator.choice([1, 3, 10, 30])])
        anywhere[np.nanargmin(errors_m)] |= generator.random() < 0.5
        around = errors_m if generator.random() < 0.5 else distance_m(generator.choice(positions), positions)
        nearby = np.isin(rows, np.argsort(around)[: generator.choice([10, 30, 80])])
        cases = [
            ("whole", described.catalogue, photo, described.everything),
            ("sift", described.catalogue, without_model(photo), described.everything),
            ("sift", described.plain_catalogue, without_model(photo), anywhere if generator.random() < 0.5 else nearby),
            ("anywhere", described.plain_catalogue, photo, anywhere),
            ("nearby", described.plain_catalogue, photo, nearby),
        ]
        for kind, catalogue, asked, allowed in cases:
            hits = catalogue.find(asked, allowed, SHORTLISTING.photos)
            yield Trial(kind, hits, positions[hits.rows], np.array(query.position), weight)


def town_trials() -> Iterator[Trial]:
    for seed in TOWN_SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            render_town(Path(folder), seed=seed)
            for trial in trials_of(DescribedSet.of(read_set(Path(folder))), TOWN_WEIGHT):
                # The town's deliberately wrong geotag is no wrong match.
                spoilt = (trial.errors_m > 2000) & (trial.hits.inliers > 100)
                yield dataclasses.replace(trial, positions=np.where(spoilt[:, None], np.nan, trial.positions))


def logistic_loss(
    coefficients: NDArray[np.float64],
    terms: NDArray[np.float64],
    right: NDArray[np.bool_],
    weights: NDArray[np.float64],
) -> tuple[float, NDArray[np.float64]]:
    odds = terms @ coefficients
    loss = weights @ np.logaddexp(0, np.where(right, -odds, odds)) + 0.1 * coefficients @ coefficients
    return loss, terms.T @ (weights * (expit(odds) - right)) + 0.2 * coefficients


def fit_pairs(trials: Sequence[Trial]) -> NDArray[np.float64]:
    """Calibrated log-odds for each pair, which also put a right photo first."""
    terms = np.zeros((len(trials), SHORTLISTING.photos, pair_terms(trials[0].hits.cues).shape[1]))
    errors_m = np.full(terms.shape[:2], np.nan)
    for k, trial in enumerate(trials):
        terms[k, : len(trial.positions)], errors_m[k, : len(trial.positions)] = (
            pair_terms(trial.hits.cues),
            trial.errors_m,
        )
    right, weights = errors_m <= RIGHT_M, np.array([trial.weight for trial in trials])
    judged = right | (errors_m > WRONG_M)
    pair_weights = np.broadcast_to(weights[:, None], judged.shape)[judged]
    ranked = right.any(axis=1) & (judged.sum(axis=1) > SHORTLISTING.photos / 2)
    lists, list_weights = terms[ranked], RANKING_WEIGHT * weights[ranked]

    def loss(coefficients: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        value, gradient = logistic_loss(coefficients, terms[judged], right[judged], pair_weights)
        for sign, among in ((1, judged[ranked]), (-1, right[ranked])):
            odds = np.where(among, RANKING_SHARPNESS * lists @ coefficients, -np.inf)
            total = logsumexp(odds, axis=1)
            shares = np.exp(odds - total[:, None])
            value += sign * list_weights @ total
            gradient += sign * RANKING_SHARPNESS * np.einsum("q,qk,qkt->t", list_weights, shares, lists)
        return value, gradient

    return minimize(loss, np.zeros(terms.shape[2]), jac=True, method="L-BFGS-B").x


def fit_places(trials: Sequence[Trial], pairs: dict[bool, NDArray[np.float64]]) -> NDArray[np.float64]:
    """Calibrated log-odds for the best place, given the coefficients for pairs with and without the model."""
    from geo.locate.estimate import estimate_places

    rows = []
    for trial in trials:
        odds = pair_terms(trial.hits.cues) @ pairs[trial.kind != "sift"]
        order = np.argsort(-odds)
        hits = dataclasses.replace(trial.hits, odds=odds).subset(order)
        for place in estimate_places(hits, trial.positions[order], np.ones(len(order), np.intp))[:1]:
            error_m = distance_m(trial.truth, (place.location.latitude, place.location.longitude))
            rows.append((place.terms, error_m <= WRONG_M, trial.weight * PLACE_WEIGHTS[trial.kind]))
    data = tuple(map(np.array, zip(*rows, strict=True)))
    return minimize(logistic_loss, np.zeros(data[0].shape[1]), args=data, jac=True, method="L-BFGS-B").x


def print_fit(trials: Sequence[Trial]) -> None:
    pairs = {model: fit_pairs([each for each in trials if (each.kind != "sift") == model]) for model in (True, False)}
    print(f"Scoring.with_model = {PairTerms(*pairs[True].round(2).tolist())}")
    print(f"Scoring.by_sift_alone = {PairTerms(*pairs[False].round(2).tolist())}")
    print(f"Voting.coefficients = {PlaceTerms(*fit_places(trials, pairs).round(2).tolist())}")


def main() -> None:
    set_up_engine()
    sets = [read_set(Path(folder)) for folder in sys.argv[1:]]
    most = max(len(photo_set.queries) for photo_set in sets)
    trials = list(town_trials())
    for photo_set in sets:
        trials += trials_of(DescribedSet.of(photo_set), (most / len(photo_set.queries)) ** 0.5)
    print_fit(trials)


if __name__ == "__main__":
    main()
