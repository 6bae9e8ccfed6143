"""How likely each place of the chart is, given a photo's meaning. benchmarks/fit_guessing.py fits the numbers."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geo.guess.chart import KINDS, Chart
from search.engine.meanings import Meanings

Floats = NDArray[np.float32]

FITTED = Path(__file__).with_name("fitted")
ALIKENESS = 0.6  # of the errors of photos that were taken together, so that a hundred count for less than two


class Fitted(NamedTuple):
    typical: Floats  # (D,): the part of a meaning that all photos share, and that would favour some names
    weights: Floats  # (kinds, T), of `place_terms`
    calibration: Floats  # of `confidence_terms`


@cache
def fitted(model: str) -> Fitted:
    with np.load(FITTED / f"{model}.npz") as arrays:
        return Fitted(**arrays)


def fits_of(chart: Chart, meanings: Meanings, typical: Floats) -> Floats:
    """(P,): how well each place's name fits (N, D) photos that were taken together."""
    worth = len(meanings) / (1 + ALIKENESS * (len(meanings) - 1))
    return np.asarray(chart.meanings @ (meanings.mean(axis=0) - typical) * (100 * worth), np.float32)


def place_terms(chart: Chart, fits: Floats) -> Floats:
    """(P, T): a constant, how known and how peopled each place is, and the fits of it and of what it lies in."""
    inherited = np.zeros((len(KINDS) + 1, len(fits)), np.float32)
    for level in reversed(range(len(KINDS))):
        inherited[level] = np.where(chart.within[:, level] >= 0, fits[chart.within[:, level]], inherited[level + 1])
    return np.column_stack([np.ones_like(fits), np.log1p(chart.counts), *inherited[:-1]])


def place_odds(chart: Chart, fits: Floats, weights: Floats) -> Floats:
    """(P,) logarithms, but for a constant."""
    return np.asarray(np.einsum("pt,pt->p", place_terms(chart, fits), weights[chart.kinds]))


def confidence_terms(shares: NDArray[np.float64], radii_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """(G, 3), for circles that hold these shares of the probability."""
    shares = np.clip(shares, 1e-4, 1 - 1e-3)
    return np.column_stack([np.ones_like(shares), np.log(shares / (1 - shares)), np.log(radii_m / 200_000)])
