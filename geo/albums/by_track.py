"""Places one device's photos on the track, with radii that allow for all that its clock may be out by."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from geo.albums.by_time import Array, Trail, evenly
from geo.albums.devices import Device
from geo.albums.shots import CONFIDENT_RADIUS_M, Method, Placements, placed_at
from search.common.geometry import Position, distance_m

MAX_MISFIT_M = 100.0
MOST_TRIED = 24  # errors of the clock, for each photo

OFF_TRACK = "Photos with a position were not on the track at their time."
VAGUE_CLOCK = "The camera’s clock is not known closely enough."
GAP = "The track has no point near this time."


class Basis(StrEnum):
    """How a clock is known."""

    GIVEN = "given"
    FITTED = "fitted"  # from where its photos were taken, or from the photos of another device that they match
    ZONE = "zone"  # the photos state their time zone, or their true time
    ASSUMED = "assumed"  # nothing says, so it is a guess


@dataclass(frozen=True, kw_only=True, eq=False)
class Clock:
    device: Device
    times: Array  # (P,) the Unix times of its photos
    basis: Basis
    slips_s: Array  # what else the times might be out by, in order
    doubt: str = ""
    slack_m: float = 0  # no result is nearer than this to certain

    @property
    def offset_s(self) -> int:
        """How far it was ahead of UTC."""
        return round(float(np.sort(self.device.walls - self.times)[len(self.times) // 2]))

    @property
    def is_sure(self) -> bool:
        """It was set by a person, a satellite or the network."""
        return self.basis == Basis.GIVEN or self.device.has_utc or (self.device.is_phone and self.device.zoned)

    @cached_property
    def slip_s(self) -> float:
        return float(np.abs(self.slips_s).max())


def compare(trail: Trail, checks: Array) -> tuple[Array, NDArray[np.bool_], NDArray[np.bool_]]:
    """How far (C, 4) checks lie from the track at their times, which are on it, and which are off it.

    One that was taken while the track was silent may be neither.
    """
    spots = trail.at(checks[:, 0])
    apart_m = distance_m(spots.positions, checks[:, 1:3])
    off = spots.known & (apart_m > checks[:, 3] + spots.radii_m + MAX_MISFIT_M)
    return apart_m, spots.known & ~off & (spots.radii_m <= 2 * CONFIDENT_RADIUS_M), off


def place_on_track(clock: Clock, trail: Trail, checks: Array) -> Placements:
    """`checks` is (C, 4): the true time, latitude, longitude and radius of photos that are placed otherwise."""
    spots = trail.at(clock.times)
    # The ends of every run of errors are tried too, or a short run could be missed.
    ends = np.flatnonzero(np.diff(clock.slips_s) > 60)[:MOST_TRIED]
    tried_s = np.r_[evenly(clock.slips_s, MOST_TRIED), clock.slips_s[ends], clock.slips_s[ends + 1]]
    others = trail.at(clock.times - tried_s[:, None])  # (S, P)
    spread_m = np.hypot(distance_m(others.positions, spots.positions), others.radii_m).max(axis=0)
    if clock.basis != Basis.FITTED:  # what is stated or given is believed until something speaks against it
        spread_m = np.minimum(spread_m, CONFIDENT_RADIUS_M)
    apart_m, on, off = compare(trail, checks)
    misfit_m = float(np.median(apart_m[on])) if on.any() else 0
    radii_m = np.maximum(spread_m, np.hypot(spots.radii_m, max(clock.slack_m, misfit_m)))
    astray = _beside_a_miss(clock.times, checks[on | off, 0], off[on | off])

    placed = {}
    for row in np.flatnonzero(spots.known):
        vague = GAP if spots.radii_m[row] > MAX_MISFIT_M else VAGUE_CLOCK
        doubt = OFF_TRACK if astray[row] else vague if radii_m[row] > CONFIDENT_RADIUS_M else ""
        placement = placed_at(Position(*spots.positions[row]), radii_m[row], Method.TRACK)
        placed[clock.device.photos[row]] = replace(placement, doubt=clock.doubt or doubt)
    return placed


def _beside_a_miss(times: Array, checked: Array, off: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """There the clock was changed, or the device left the track. A miss between two hits is one photo's fault."""
    order = np.argsort(checked)
    off = off[order]
    alone = np.zeros_like(off)
    alone[1:-1] = ~off[:-2] & ~off[2:]
    off = np.pad(off & ~alone, 1)
    return np.asarray(
        off[np.searchsorted(checked[order], times, "right")] | off[np.searchsorted(checked[order], times) + 1]
    )
