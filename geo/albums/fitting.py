"""How far out a clock may be, given where some of its photos were taken and a track.

One best fit is not enough: a track may rest, pass a place twice, or be silent just then. So every error gets a
probability, and all those that cannot be ruled out are kept.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geo.albums.by_time import Array, Trail, evenly
from search.common.geometry import EARTH_RADIUS_M

FURTHEST_S = 52_200  # 14½ hours
STEP_S = 15
MOST_CHECKS = 12
MOST_REFINED = 60  # steps; more say too little to be worth a search by the second
SAME_SCENE_S = 60  # photos this close together share their errors, so they count once
CREDIBLE = 0.98

# What clocks are like.
EXPECTED_SHARE = 0.5  # are on the time that they state, or else on local time
PHONE_EXPECTED_SHARE = 0.999
HOURS_SHARE = 0.6  # of the rest are out by whole hours
EXACT_SHARE = 0.4  # of either have not drifted
TYPICAL_DRIFT_S = 120

# What placed photos are like. A density is per square metre.
NEAR_MISS_SHARE, NEAR_MISS_SCALE = 0.02, 4
STRAY_DENSITY = 1e-11  # of one that is wrong altogether
UNTRACKED_DENSITY = 1e-9  # of one that was taken while the track was off
STAYED_SHARE, STAYED_M = 0.1, 100.0  # then it is often where the track ended or began: at the hotel
LEAST_COVER = 1e-3  # the weight of the expected time if it leaves every photo off the track


@dataclass(frozen=True, kw_only=True)
class Fit:
    best_s: float
    plausible_s: Array  # in order
    expected_stands: bool  # the photos do not speak against the expected error


def fit_clock(trail: Trail, checks: Array, times: Array, *, expected_s: float, is_phone: bool) -> Fit:
    """`checks` is (C, 4): time by the clock, latitude, longitude and radius. `times` are those of all its photos."""
    checks, times = _spread_out(checks), evenly(times, MOST_CHECKS)
    expected_s = round(expected_s / STEP_S) * STEP_S

    def weigh(errors_s: Array, step_s: int) -> tuple[Array, Array]:
        # A track is given for the photos' sake, so an error that leaves them outside it is unlikely.
        cover = trail.spans(times - errors_s[:, None]).mean(axis=1) ** 3
        expected, others = _priors(errors_s - expected_s, step_s)
        share = PHONE_EXPECTED_SHARE if is_phone else EXPECTED_SHARE
        prior = share * expected * np.maximum(cover, LEAST_COVER) + (1 - share) * others * cover
        fits, possible = np.zeros(len(errors_s)), prior > 1e-15
        logs = _log_likelihoods(trail, checks, errors_s[possible], step_s)
        fits[possible] = np.exp(logs - logs.max())
        return prior, fits

    errors_s = np.arange(min(expected_s, 0) - FURTHEST_S, max(expected_s, 0) + FURTHEST_S + 1, STEP_S, dtype=float)
    prior, fits = weigh(errors_s, STEP_S)
    stands = fits[errors_s == expected_s][0] >= 0.95 * np.average(fits, weights=prior)
    if (likely := _likeliest(prior * fits, 0.9999)).sum() <= MOST_REFINED:
        errors_s = (errors_s[likely, None] + np.arange(STEP_S) - STEP_S // 2).ravel()
        prior, fits = weigh(errors_s, 1)
    chances = prior * fits
    return Fit(
        best_s=float(errors_s[chances.argmax()]),
        plausible_s=errors_s[_likeliest(chances, CREDIBLE)],
        expected_stands=bool(stands),
    )


def _spread_out(checks: Array) -> Array:
    """The tightest of each scene, and of those a few from all through the trip."""
    scenes = (checks[:, 0] - checks[:, 0].min()) // SAME_SCENE_S
    order = np.lexsort((checks[:, 3], scenes))
    tightest = checks[order[np.unique(scenes[order], return_index=True)[1]]]
    return evenly(tightest, MOST_CHECKS)


def _priors(surprises_s: Array, step_s: int) -> tuple[Array, Array]:
    """The chance of each step, for a clock that is on the expected time and for one that is not."""

    def drifted(by_s: Array) -> Array:
        density = np.exp(-np.abs(by_s) / TYPICAL_DRIFT_S) / (2 * TYPICAL_DRIFT_S)
        return np.asarray(EXACT_SHARE * (by_s == 0) + (1 - EXACT_SHARE) * density * step_s)

    by_hours = drifted((surprises_s + 1800) % 3600 - 1800) * 3600
    # Some zones lie on the half hour, and a few on the quarter.
    by_quarters = (surprises_s % 900 == 0) * 900
    others = HOURS_SHARE * (0.97 * by_hours + 0.03 * by_quarters) + (1 - HOURS_SHARE) * step_s
    return drifted(surprises_s), others / (2 * FURTHEST_S)


def _log_likelihoods(trail: Trail, checks: Array, errors_s: Array, step_s: int) -> Array:
    spots = trail.at(checks[:, :1] - errors_s)  # (C, E)
    north, east = (spots.positions[..., axis] - checks[:, 1 + axis, None] for axis in (0, 1))
    east = (east - 360 * (east / 360).round()) * np.cos(np.radians(checks[:, 1:2]))
    squares_m2 = (north**2 + east**2) * np.radians(EARTH_RADIUS_M) ** 2

    def bell(variances_m2: Array | float) -> Array:
        return np.asarray(np.exp(np.maximum(-squares_m2 / (2 * variances_m2), -50)) / (2 * np.pi * variances_m2))

    variances_m2 = (checks[:, 3:] / 2) ** 2 + (spots.radii_m / 3) ** 2 + (spots.paces_m_s * step_s / 3) ** 2
    tracked = bell(variances_m2) + NEAR_MISS_SHARE * bell(NEAR_MISS_SCALE**2 * variances_m2) + STRAY_DENSITY
    untracked = STAYED_SHARE * bell(STAYED_M**2) + UNTRACKED_DENSITY
    return np.asarray(np.log(np.where(spots.known, tracked, untracked)).sum(axis=0))


def _likeliest(chances: Array, share: float) -> NDArray[np.bool_]:
    """The fewest that together hold this share."""
    ranked = np.sort(chances)[::-1]
    return np.asarray(chances >= ranked[np.searchsorted(ranked.cumsum(), share * ranked.sum())])
