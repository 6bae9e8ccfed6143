"""Places photos by when they were taken: between the points of a track, or between other photos."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from geo.albums.shots import Method, Placement, placed_at
from search.common.geometry import EARTH_RADIUS_M, distance_m, mean_position, to_unit_vectors
from search.formats.tracks import Track

WALKING_M_S = 1.4
MAX_M_S = 300.0
MAX_WAIT_S = 1800  # from the nearer neighbour
MAX_ONE_SIDED_WAIT_S = 600
ZONE_S = 900  # every time zone is a multiple of this
ZONES_S = 14.5 * 3600
SEARCH_STEP_S = 15
SEARCH_PHOTOS = 15
MAX_MISFIT_M = 100.0
TIE_M = 15.0

Array = NDArray[np.float64]


class Basis(StrEnum):
    """How the clock offset is known."""

    GIVEN = "given"
    FITTED = "fitted"  # so that the photos with a position fall on the track
    ZONE = "zone"  # the photos state their time zone
    ASSUMED = "assumed"  # nothing says, so the camera is taken to have been on UTC


@dataclass(frozen=True, kw_only=True)
class Clock:
    offset_s: int  # how far the camera was ahead of UTC, or of the zone that its photos state
    basis: Basis
    times: dict[int, float]  # Unix time of each photo that has one
    misfit_m: float  # typically, from the photos with a position to where the track was just then


def set_clock(
    taken: Mapping[int, datetime], anchors: Mapping[int, Placement], track: Track | None, given_s: int | None
) -> Clock:
    """A phone that states its zone is right. So in a mixed album the offset is for the photos that state none."""
    # Midnight exactly is a date with no time, or a clock that was never set.
    taken = {key: moment for key, moment in taken.items() if moment.time() != time()}
    times = {key: moment.timestamp() for key, moment in taken.items()}
    zones = {key: int(zone.total_seconds()) for key, moment in taken.items() if (zone := moment.utcoffset())}
    adjusted = (taken.keys() - zones.keys()) or set(taken)
    known = sorted((times[key], *anchors[key].position) for key in adjusted & anchors.keys())
    checks = np.array(known[:: len(known) // SEARCH_PHOTOS + 1]).reshape(-1, 3)

    if given_s is not None:
        offset_s, basis = given_s, Basis.GIVEN
    elif track is not None and len(checks) and (fitted_s := _fit_offset(checks, track)) is not None:
        offset_s, basis = fitted_s, Basis.FITTED
    elif zones:
        offset_s, basis = 0 if len(zones) == len(taken) else Counter(zones.values()).most_common(1)[0][0], Basis.ZONE
    else:
        offset_s, basis = 0, Basis.ASSUMED
    misfit_m = _misfits_m(checks, track, np.array([offset_s]))[0] if track is not None and len(checks) else 0
    return Clock(
        offset_s=offset_s,
        basis=basis,
        times={key: seconds - offset_s * (key in adjusted) for key, seconds in times.items()},
        misfit_m=float(misfit_m) if np.isfinite(misfit_m) else 0,
    )


def _fit_offset(checks: Track, track: Track) -> int | None:
    """None if no offset fits, or if offsets far apart fit alike, as they do for photos taken during a long rest."""
    offsets_s = np.arange(-ZONES_S, ZONES_S + 1, SEARCH_STEP_S)
    misfits_m = _misfits_m(checks, track, offsets_s)
    good = offsets_s[misfits_m <= misfits_m.min() + TIE_M]
    if misfits_m.min() > MAX_MISFIT_M or np.ptp(good) >= ZONE_S:
        return None
    # A camera that was set to some zone's time is likelier than one that drifted.
    return int(next(iter(good[good % ZONE_S == 0]), offsets_s[misfits_m.argmin()]))


def _misfits_m(checks: Track, track: Track, offsets_s: Array) -> Array:
    """For each of (O,) offsets, the median over the checks made while the track ran. Infinite if those are few."""
    moments = checks[:, 0] - offsets_s[:, None]  # (O, C)
    there = [np.interp(moments, track[:, 0], axis, np.inf, np.inf) for axis in to_unit_vectors(track[:, 1:]).T]
    apart = np.sort(np.linalg.norm(np.stack(there, axis=-1) - to_unit_vectors(checks[:, 1:]), axis=-1), axis=1)
    during = np.isfinite(apart).sum(axis=1)
    medians_m = apart[np.arange(len(apart)), during // 2] * EARTH_RADIUS_M
    return np.where(during >= min(len(checks), 3), medians_m, np.inf)


def place_between(moment: float, fixes: Track, radii_m: Array, method: Method) -> Placement | None:
    """Where someone was who passed through `fixes`. The radius is as far as they could have strayed meanwhile."""
    after = int(np.searchsorted(fixes[:, 0], moment))
    sides = [row for row in (after - 1, after) if 0 <= row < len(fixes)]
    waits_s, positions = np.abs(fixes[sides, 0] - moment), fixes[sides, 1:]
    if not sides or waits_s.min() > (MAX_WAIT_S if len(sides) == 2 else MAX_ONE_SIDED_WAIT_S):
        return None
    # Past either end, the last leg tells whether they were on foot.
    leg = fixes[max(min(after - 1, len(fixes) - 2), 0) :][:2]
    pace_m_s = float(distance_m(leg[0, 1:], leg[-1, 1:])) / max(leg[-1, 0] - leg[0, 0], 1)
    if pace_m_s > MAX_M_S:
        return None
    centre = mean_position(positions, waits_s[::-1] + 1e-6)
    strayed_m = max(WALKING_M_S, 2 * pace_m_s) * waits_s
    return placed_at(centre, (radii_m[sides] + np.hypot(strayed_m, distance_m(centre, positions))).min(), method)
