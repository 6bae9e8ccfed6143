"""How likely each place of the chart is, given a photo's meaning. benchmarks/fit_guessing.py fits the numbers."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geo.guess.chart import Chart
from geo.guess.learning import KINDS
from search.engine.meanings import Meanings

Floats = NDArray[np.float32]

FITTED = Path(__file__).with_name("fitted")
ALIKENESS = 0.6  # of the errors of photos that were taken together, so that a hundred count for less than two
FEW_NAMES = 5  # the mean of so few counts for half


class Fitted(NamedTuple):
    typical: Floats  # (D,): the mean meaning of everyday photos
    common: Floats  # (K, D): the main ways in which names differ, such as church or castle, which count for less
    prior_weights: Floats  # of `prior_terms`
    look_weights: Floats  # of `look_terms`
    calibration: Floats  # of `confidence_terms`


@cache
def fitted(model: str) -> Fitted:
    with np.load(FITTED / f"{model}.npz") as arrays:
        return Fitted(**arrays)


def place_odds(chart: Chart, model: str, meanings: Meanings) -> Floats:
    """(P,) logarithms, but for a constant, for (N, D) photos that were taken together."""
    numbers, worth = fitted(model), len(meanings) / (1 + ALIKENESS * (len(meanings) - 1))
    looks = numbers.look_weights @ look_terms(chart, chart.meanings @ telling(numbers, meanings.mean(axis=0)))
    return np.asarray(prior_odds(chart, model) + worth * looks)


def telling(numbers: Fitted, meanings: Meanings) -> Meanings:
    """What tells photos apart from others, and one place's name from the many of its kind."""
    unusual = meanings - numbers.typical
    return np.asarray(unusual - unusual @ numbers.common.T @ numbers.common)


@lru_cache(maxsize=1)
def prior_odds(chart: Chart, model: str) -> Floats:
    numbers = fitted(model)
    return np.asarray(numbers.prior_weights @ prior_terms(chart, numbers.typical))


def prior_terms(chart: Chart, typical: Floats) -> Floats:
    """(T, P): what says how often a place is photographed. None singles out a part of the world."""
    is_kind = chart.kinds == np.arange(len(KINDS))[:, None]
    sight, area, country = is_kind[0], ~is_kind[0], chart.nearest_holders[-1]
    renown, people, sights = np.log1p(chart.counts).T
    ordinary = 100 * (chart.meanings @ typical)  # some names fit any photo
    ordinary -= ordinary.mean()
    of_areas = ordinary - ordinary[area].sum() / max(area.sum(), 1)

    def over_the_country(values: Floats, counted: NDArray[np.bool_]) -> NDArray[np.float64]:
        means = np.bincount(country, values * counted) / (np.bincount(country, counted) + FEW_NAMES)
        return np.asarray(means[country])

    terms = [
        *(*is_kind, sight * (renown - 3), area * (people - 12), area * (sights - 5), sight & (chart.within[:, 1] < 0)),
        *(sight * ordinary, area * ordinary, ordinary[country]),
        *(over_the_country(ordinary, sight), over_the_country(of_areas, area)),
    ]
    return np.array(terms, np.float32)


def look_terms(chart: Chart, fits: Floats) -> Floats:
    """(T, ..., P) from (..., P): how well a place's name fits a photo, and the names of what it lies in."""
    _, town, region, country = (fits[..., holders] for holders in chart.nearest_holders)
    sight = chart.kinds == 0
    return 100 * np.array([sight * fits, ~sight * fits, sight * town, (chart.kinds < 2) * region, country], np.float32)


def confidence_terms(shares: NDArray[np.float64], radii_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """(G, 3), for circles that hold these shares of the probability."""
    shares = np.clip(shares, 1e-4, 1 - 1e-3)
    return np.column_stack([np.ones_like(shares), np.log(shares / (1 - shares)), np.log(radii_m / 200_000)])
