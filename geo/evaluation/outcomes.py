"""Answers beside their truth, and the measures of rankings and confidence. No database is needed, so another engine's
answers are judged alike.
"""

import math
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geo.evaluation.sets import SetQuery
from geo.guess.guesses import Guess
from search.common.geometry import Position, distance_m

NEAR_M = 25
RIGHT_M = 100


class Sweep(NamedTuple):
    """What accepting every answer at or above each threshold gives, strictest first. All are (T,)."""

    thresholds: NDArray[np.float64]
    accepted: NDArray[np.int64]
    right: NDArray[np.int64]
    right_and_covered: NDArray[np.int64]


class CalibrationBin(NamedTuple):
    confidence: float  # the mean
    right: int
    total: int


def average_precision(
    ranking: Iterable[Hashable], positives: Collection[Hashable], junk: Collection[Hashable]
) -> float:
    """By the Revisited Oxford protocol: junk is struck out, and the curve is integrated by trapezoids.

    A positive that is not ranked adds nothing. There is at least one positive.
    """
    ranks = _ranks(ranking, positives, junk)
    heights = [(found / rank if rank else 1) + (found + 1) / (rank + 1) for found, rank in enumerate(ranks)]
    return sum(heights) / 2 / len(positives)


def interpolated_precision(
    ranking: Iterable[Hashable], positives: Collection[Hashable], junk: Collection[Hashable], recalls: Iterable[float]
) -> list[float]:
    """The best precision at or beyond each recall."""
    ranks = _ranks(ranking, positives, junk)
    curve = [(found / len(positives), found / (rank + 1)) for found, rank in enumerate(ranks, 1)]
    return [max((precision for reached, precision in curve if reached >= recall), default=0) for recall in recalls]


def sweep(confidence: ArrayLike, right: ArrayLike, covered: ArrayLike) -> Sweep:
    """From three (N,) arrays. No threshold can part answers of equal confidence. N may be 0."""
    negated, level = np.unique(-np.asarray(confidence, np.float64), return_inverse=True)
    is_right = np.asarray(right, bool)
    groups = level, level[is_right], level[is_right & np.asarray(covered, bool)]
    return Sweep(-negated, *(np.bincount(group, minlength=len(negated)).cumsum() for group in groups))


def located_at_precision(curve: Sweep, precision: float) -> int:
    """The most covered queries that any threshold gets right while keeping to this precision."""
    return int(curve.right_and_covered[curve.right / curve.accepted >= precision].max(initial=0))


def calibration(confidence: ArrayLike, right: ArrayLike, *, bins: int = 10) -> list[CalibrationBin]:
    """How often answers were right, in equal bands of confidence from 0 to 1. Empty bands are left out."""
    values, is_right = np.asarray(confidence, np.float64), np.asarray(right, bool)
    band = np.minimum((values * bins).astype(int), bins - 1)
    masks = (band == number for number in np.unique(band))
    return [CalibrationBin(float(values[mask].mean()), int(is_right[mask].sum()), int(mask.sum())) for mask in masks]


def _ranks(ranking: Iterable[Hashable], positives: Collection[Hashable], junk: Collection[Hashable]) -> list[int]:
    kept = (item for item in ranking if item not in junk)
    return [rank for rank, item in enumerate(kept) if item in positives]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    query: SetQuery
    ranking: list[Path] = field(default_factory=list)
    located: bool = False
    recognised: bool = False
    best_guess: Position | None = None
    position: Position | None = None  # the answer, when it is `located` or `likely`
    radius_m: float = 0
    confidence: float = 0
    name: str | None = None
    article_url: str | None = None
    guess: Guess | None = None  # the first

    @property
    def error_m(self) -> float:
        return self._from_truth_m(self.position)

    @property
    def guess_error_m(self) -> float:
        return self._from_truth_m(self.best_guess)

    @property
    def guess_is_right(self) -> bool:
        guess = self.guess
        return guess is not None and self._from_truth_m(Position(guess.latitude, guess.longitude)) <= guess.radius_m

    @property
    def right(self) -> bool:
        return self.error_m <= RIGHT_M

    @property
    def medium_precision(self) -> float | None:
        """None when the query has no positives."""
        positives = self.query.easy | self.query.hard
        return average_precision(self.ranking, positives, self.query.junk) if positives else None

    @property
    def hard_precision(self) -> float | None:
        query = self.query
        return average_precision(self.ranking, query.hard, query.junk | query.easy) if query.hard else None

    def _from_truth_m(self, position: Position | None) -> float:
        if position is None or self.query.position is None:
            return math.inf
        return float(distance_m(position, self.query.position))
