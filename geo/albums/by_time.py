"""Where someone was at a given time: between the points of a track, or between other photos."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from geo.albums.shots import FIX_RADIUS_M
from search.common.geometry import EARTH_RADIUS_M, distance_m, to_unit_vectors
from search.formats.tracks import Track

WALKING_M_S = 1.4
MAX_M_S = 300.0
MAX_WAIT_S = 1800  # from the nearer neighbour
MAX_ONE_SIDED_WAIT_S = 600
SPIKE_M = 50.0
SUDDEN_S = 60
ROAD_M_S = 40.0
SPIKE_PACES = 3  # a U-turn takes a fix two steps from the median of those around it
SPIKE_NEIGHBOURS = 4  # on each side; a longer run of stray fixes outvotes them

Array = NDArray[np.float64]


class Spots(NamedTuple):
    positions: Array  # (..., 2)
    radii_m: Array  # as far as they could have strayed since the nearest fix
    known: NDArray[np.bool_]  # False too long after a fix; the position is then only that of the fixes nearest in time
    paces_m_s: Array


class Trail:
    """The way of someone who passed through (N, 3) fixes, in order of time. N is at least 1."""

    def __init__(self, fixes: Track, radii_m: Array, *, logged: bool = False) -> None:
        self.times, self.positions = np.ascontiguousarray(fixes[:, 0]), fixes[:, 1:]
        self._radii_m = radii_m
        # A logger that falls silent has usually been switched off, so its long gaps are not bridged. ExifTool agrees.
        self._longest_leg_s = MAX_WAIT_S if logged else np.inf
        self._one_sided_wait_s = MAX_WAIT_S if logged else MAX_ONE_SIDED_WAIT_S
        # Leg k leads to fix k. Before the first fix and after the last there is a leg of no length.
        lengths_m, waits_s = _legs(fixes)
        self._lengths_m = np.pad(lengths_m, 1)
        self._steps = np.pad((np.diff(self.positions, axis=0) + 180) % 360 - 180, ((1, 1), (0, 0)))
        # Past either end, the last leg tells whether they were on foot.
        self._paces_m_s = np.pad(lengths_m / waits_s, 1, "edge" if len(lengths_m) else "constant")
        beyond_noise = np.pad((lengths_m - np.maximum(radii_m[1:], radii_m[:-1])) / waits_s, 1)
        self._fastest_m_s = np.maximum(WALKING_M_S, 2 * np.maximum(beyond_noise[1:], beyond_noise[:-1]))

    @classmethod
    def of_track(cls, track: Track) -> "Trail":
        track = _without_spikes(track)
        return cls(track, np.full(len(track), float(FIX_RADIUS_M)), logged=True)

    def at(self, moments: Array) -> Spots:
        leg = np.searchsorted(self.times, moments)
        before, after = np.maximum(leg - 1, 0), np.minimum(leg, len(self.times) - 1)
        since_s, until_s = np.abs(moments - self.times[before]), np.abs(self.times[after] - moments)
        share = since_s / (since_s + until_s + 1e-9)
        share = np.where(since_s + until_s > self._longest_leg_s, share.round(), share)
        positions = self.positions[before] + share[..., None] * self._steps[leg]
        positions[..., 1] -= 360 * (positions[..., 1] / 360).round()
        paces_m_s, lengths_m = self._paces_m_s[leg], self._lengths_m[leg]

        def radii_m(fix: NDArray[np.intp], wait_s: Array, part: Array) -> Array:
            strayed_m = np.maximum(self._fastest_m_s[fix], 2 * paces_m_s) * wait_s
            return np.asarray(self._radii_m[fix] + np.sqrt(strayed_m**2 + (part * lengths_m) ** 2))

        soon = np.minimum(since_s, until_s) <= np.where(before == after, self._one_sided_wait_s, MAX_WAIT_S)
        tighter_m = np.minimum(radii_m(before, since_s, share), radii_m(after, until_s, 1 - share))
        return Spots(positions, tighter_m, soon & (paces_m_s <= MAX_M_S), paces_m_s)

    def spans(self, moments: Array) -> NDArray[np.bool_]:
        return np.asarray((moments >= self.times[0]) & (moments <= self.times[-1]))


def evenly(values: Array, most: int) -> Array:
    """Up to so many, with the first and the last."""
    return np.asarray(values[np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)])


def _legs(fixes: Track) -> tuple[Array, Array]:
    """Their lengths in metres, and their durations, which count as at least a second."""
    chords = np.linalg.norm(np.diff(to_unit_vectors(fixes[:, 1:]), axis=0), axis=1)
    return chords * EARTH_RADIUS_M, np.maximum(np.diff(fixes[:, 0]), 1)


def _without_spikes(track: Track) -> Track:
    """Drops fixes that lie further from those around them than the traveller's pace can explain."""
    lengths_m, waits_s = _legs(track)
    if len(track) <= SPIKE_NEIGHBOURS or (lengths_m < SPIKE_M).all():
        return track
    paces_m_s = np.maximum(WALKING_M_S, _running_median(lengths_m / waits_s))
    reaches_m = SPIKE_M + SPIKE_PACES * paces_m_s * np.minimum(waits_s, MAX_WAIT_S)
    # After a long wait, a long leg is only a ride.
    jumps = (lengths_m > reaches_m) & ((waits_s <= SUDDEN_S) | (lengths_m > ROAD_M_S * waits_s))
    beside_a_jump = sliding_window_view(np.pad(jumps, SPIKE_NEIGHBOURS), 2 * SPIKE_NEIGHBOURS).any(axis=1)
    reaches_m = np.pad(reaches_m, 1, "edge")
    usual = np.stack([_running_median(axis) for axis in (track[:, 1], np.unwrap(track[:, 2], period=360))], axis=1)
    kept = ~beside_a_jump | (distance_m(track[:, 1:], usual) <= np.maximum(reaches_m[1:], reaches_m[:-1]))
    return track[kept] if kept.any() else track


def _running_median(values: Array) -> Array:
    windows = sliding_window_view(np.pad(values, SPIKE_NEIGHBOURS, "reflect"), 2 * SPIKE_NEIGHBOURS + 1)
    return np.sort(windows, axis=1)[:, SPIKE_NEIGHBOURS]
