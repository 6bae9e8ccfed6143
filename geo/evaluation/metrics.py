"""Ranking and confidence measures, on plain sequences."""

from collections.abc import Collection, Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
