"""From each place's probability to circles on the map, and to the one point that is best to name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geo.guess.chart import Chart
from geo.guess.learning import KINDS, Kind
from search.common.geometry import EARTH_RADIUS_M, Area, to_unit_vectors

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

SAMPLES = 1000
SCALES_M = (1000, 25_000, 200_000, 750_000, 2_500_000)
SCALE_WEIGHTS = (3, 1, 1, 1, 1)  # to name the very sight is worth most
UNLISTED = 3  # photos of a hint that show none of its places, for each that shows one
BEST_AMONG = 200
TOWN_RADIUS_M = 25_000
AROUND_TOWN_M = (200_000, 750_000)
WELL_KNOWN_TOWNS = 600
CIRCLES_OF_A_KIND = 10


class Belief(NamedTuple):
    """A few places, the likeliest first, whose probabilities stand for those of all."""

    rows: Rows
    shares: Floats  # less than one in all, within a hint
    inside: NDArray[np.bool_]  # (P,): which of the chart's places lie in the hint


class Circles(NamedTuple):
    rows: Rows  # of their centres
    radii_m: Floats
    shares: Floats  # of the probability


def believe(
    chart: Chart, odds: NDArray[np.float32], within: Sequence[Area] = (), prior: NDArray[np.float32] | float = -np.inf
) -> Belief:
    """`within` narrows it to those areas. A place must then beat its `prior` odds, not just the few others there."""
    chances, inside = np.exp((odds - odds.max()).astype(np.float64)), np.ones(len(odds), np.bool_)
    unlisted = 0.0
    if within:
        radii_m = np.array([[area.radius_m] for area in within])
        cosines = to_unit_vectors([area.centre for area in within]) @ chart.points.T
        inside = np.asarray(is_near(cosines, radii_m).any(axis=0))
        overlaps = is_near(cosines, np.maximum(radii_m, chart.radii_m))
        kept = (overlaps * share_within(radii_m, chart.radii_m)).max(axis=0)
        chances *= kept
        unlisted = UNLISTED * float((np.exp(prior - np.float64(odds.max())) * kept).sum())
    if not chances[inside].any():
        return Belief(np.empty(0, np.intp), np.empty(0), inside)
    chances /= chances.sum() + unlisted
    likely = chances * SAMPLES >= 1
    # The rest are sampled at even steps, which keeps how much of the probability each part of the world has.
    drawn = np.diff(np.round(np.cumsum(chances * ~likely) * SAMPLES), prepend=0) > 0
    rows = np.flatnonzero((likely | drawn | (chances == chances[inside].max())) & inside)
    rows = rows[np.argsort(-chances[rows], kind="stable")]
    return Belief(rows, np.where(drawn[rows], 1 / SAMPLES, chances[rows]), inside)


def best_row(chart: Chart, belief: Belief) -> int:
    """The place with most probability around it, at all scales together."""
    rows = belief.rows[:BEST_AMONG]
    return int(rows[np.argmax(nearness(chart, belief, chart.points[rows]))])


def nearness(chart: Chart, belief: Belief, points: Floats) -> Floats:
    """(N,) from 0 to 1, for (N, 3) points: their chances of being right at each scale, averaged."""
    cosines, extents_m = points @ chart.points[belief.rows].T, chart.radii_m[belief.rows]
    chances = [is_near(cosines, scale) @ (belief.shares * share_within(scale, extents_m)) for scale in SCALES_M]
    return np.asarray(np.average(chances, axis=0, weights=SCALE_WEIGHTS))


def circles(chart: Chart, belief: Belief) -> Circles:
    """The likeliest sights, towns, regions and countries, and the best circles about well-known towns."""
    found = []
    for level, kind in enumerate(KINDS):
        holders = chart.within[belief.rows, level]
        held = np.bincount(holders + 1, belief.shares, len(chart.rows) + 1)[1:] * belief.inside
        rows = np.argsort(-held)[: min(CIRCLES_OF_A_KIND, np.count_nonzero(held))]
        radii_m = np.full(len(rows), float(TOWN_RADIUS_M)) if kind == Kind.TOWN else chart.radii_m[rows]
        # What lies over the border is no reason to name a country.
        counted = holders == rows[:, None] if kind in (Kind.REGION, Kind.COUNTRY) else True
        found.append(_circles(chart, belief, rows, radii_m, counted))
    towns = np.flatnonzero((chart.kinds == KINDS.index(Kind.TOWN)) & belief.inside)[:WELL_KNOWN_TOWNS]
    for radius_m in AROUND_TOWN_M:
        around = _circles(chart, belief, towns, np.full(len(towns), float(radius_m)), True)
        best = np.argsort(-around.shares, kind="stable")[:1]
        found.append(Circles(towns[best], around.radii_m[best], around.shares[best]))
    return Circles(*map(np.concatenate, zip(*found, strict=True)))


def _circles(chart: Chart, belief: Belief, rows: Rows, radii_m: Floats, counted: NDArray[np.bool_] | bool) -> Circles:
    near = is_near(chart.points[rows] @ chart.points[belief.rows].T, radii_m[:, None]) & counted
    return Circles(rows, radii_m, (near * share_within(radii_m[:, None], chart.radii_m[belief.rows])) @ belief.shares)


def share_within(radius_m: Floats | float, extent_m: Floats) -> Floats:
    """How much of a place a circle about it holds."""
    return np.asarray(np.minimum(radius_m / extent_m, 1) ** 2)


def is_near(cosines: Floats, radius_m: Floats | float) -> NDArray[np.bool_]:
    """For products of unit vectors. It is much quicker than `distance_m`."""
    return np.asarray(cosines >= np.cos(np.minimum(np.maximum(radius_m, 1) / EARTH_RADIUS_M, np.pi)))
