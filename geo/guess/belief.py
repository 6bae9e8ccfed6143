"""From each place's probability to circles on the map, and to the one point that is best to name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geo.guess.chart import KINDS, Chart
from geo.guess.learning import Kind
from search.common.geometry import EARTH_RADIUS_M, Area, to_unit_vectors

Floats, Rows = NDArray[np.float64], NDArray[np.intp]

SAMPLES = 1000
SCALES_M = (1000, 25_000, 200_000, 750_000, 2_500_000)
TOWN_RADIUS_M = 25_000
AROUND_TOWN_M = (200_000, 750_000)
WELL_KNOWN_TOWNS = 600
CIRCLES_OF_A_KIND = 10


class Belief(NamedTuple):
    """A few places, the likeliest first, whose probabilities stand for those of all."""

    rows: Rows
    shares: Floats  # less than one in all, if some lies near the edge of a hint
    inside: NDArray[np.bool_]  # (P,): which of the chart's places lie in the hint


class Circles(NamedTuple):
    rows: Rows  # of their centres
    radii_m: Floats
    shares: Floats  # of the probability


def believe(chart: Chart, odds: NDArray[np.float32], within: Sequence[Area] = ()) -> Belief:
    """`within` narrows it to those areas. There may be no place in them."""
    chances, inside = np.exp((odds - odds.max()).astype(np.float64)), np.ones(len(odds), np.bool_)
    if within:
        radii_m = np.array([[area.radius_m] for area in within])
        apart_m = _apart_m(to_unit_vectors([area.centre for area in within]), chart.points)
        inside = (apart_m <= radii_m).any(axis=0)
        # A region that overlaps the hint keeps a share, which stands for all that the atlas does not know there.
        overlaps = apart_m <= np.maximum(radii_m, chart.radii_m)
        chances *= (overlaps * _share_within(radii_m, chart.radii_m)).max(axis=0)
    if not chances[inside].any():
        return Belief(np.empty(0, np.intp), np.empty(0), inside)
    chances /= chances.sum()
    likely = chances * SAMPLES >= 1
    # The rest are sampled at even steps, which keeps how much of the probability each part of the world has.
    drawn = np.diff(np.round(np.cumsum(chances * ~likely) * SAMPLES), prepend=0) > 0
    rows = np.flatnonzero((likely | drawn | (chances == chances[inside].max())) & inside)
    rows = rows[np.argsort(-chances[rows], kind="stable")]
    return Belief(rows, np.where(drawn[rows], 1 / SAMPLES, chances[rows]), inside)


def best_row(chart: Chart, belief: Belief) -> int:
    """The place with most probability around it, at all scales together."""
    apart_m = _apart_m(chart.points[belief.rows], chart.points[belief.rows])
    around = sum(
        (apart_m <= scale) @ (belief.shares * _share_within(scale, chart.radii_m[belief.rows])) for scale in SCALES_M
    )
    return int(belief.rows[np.argmax(around)])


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
        found.append(Circles(*(column[np.argsort(-around.shares, kind="stable")[:1]] for column in around)))
    return Circles(*map(np.concatenate, zip(*found, strict=True)))


def _circles(chart: Chart, belief: Belief, rows: Rows, radii_m: Floats, counted: NDArray[np.bool_] | bool) -> Circles:
    near = (_apart_m(chart.points[rows], chart.points[belief.rows]) <= radii_m[:, None]) & counted
    return Circles(rows, radii_m, (near * _share_within(radii_m[:, None], chart.radii_m[belief.rows])) @ belief.shares)


def _share_within(radius_m: Floats | float, extent_m: Floats) -> Floats:
    """How much of a place a circle about it holds."""
    return np.asarray(np.minimum(radius_m / extent_m, 1) ** 2)


def _apart_m(a: Floats, b: Floats) -> Floats:
    """(A, 3) and (B, 3) unit vectors give (A, B). Much quicker than `distance_m`, and right to a metre."""
    return np.asarray(EARTH_RADIUS_M * np.arccos(np.clip(a @ b.T, -1, 1)))
