"""Devices that are seen to travel together: one sets another's clock, and their photos are neighbours in time."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from geo.albums.by_matches import Links
from geo.albums.by_time import WALKING_M_S, Array, Trail
from geo.albums.by_track import Basis, Clock
from geo.albums.devices import ZONE_STEP_S
from geo.albums.shots import Method, Placements, placed_at
from search.common.geometry import Position, distance_m

MEETING_S = 300  # photos of one scene this close in time were taken together
MEETING_M = 100.0
LINGERING_S = 120  # but seldom at the same moment
TOGETHER_S = 3600  # before and after a meeting; people split up
VOTES_AGAINST_A_ZONE = 3


def set_by_company(clocks: list[Clock], links: Links) -> list[Clock]:
    """With no track, a clock is set by when a surer device took the photos that its own match.

    That puts the photos in order, and is too rough to place any with confidence.
    """
    times: dict[int, float] = {}
    settled = {}
    for clock in sorted(clocks, key=lambda each: (not each.is_sure, each.basis == Basis.ASSUMED)):
        leads_s = [
            moment - times[max(others, key=links[key].__getitem__)]
            for key, moment in zip(clock.device.photos, clock.times, strict=True)
            if (others := links.get(key, {}).keys() & times.keys())
        ]
        clock = _set_by(clock, np.array(leads_s)) if leads_s and not clock.is_sure else clock
        times.update(zip(clock.device.photos, clock.times.tolist(), strict=True))
        settled[clock.device] = clock
    return [settled[clock.device] for clock in clocks]


def _set_by(clock: Clock, leads_s: Array) -> Clock:
    agreeing = np.abs(leads_s[:, None] - leads_s) <= MEETING_S
    votes = leads_s[agreeing[agreeing.sum(axis=1).argmax()]]
    lead_s = float(np.median(votes))
    stated = clock.basis == Basis.ZONE
    if 2 * len(votes) <= len(leads_s) or (stated and (len(votes) < VOTES_AGAINST_A_ZONE or abs(lead_s) <= MEETING_S)):
        return clock
    zones_s = round(lead_s / ZONE_STEP_S) * ZONE_STEP_S
    times = clock.times - (zones_s if abs(lead_s - zones_s) <= LINGERING_S else round(lead_s))
    return Clock(device=clock.device, times=times, basis=Basis.FITTED, slips_s=np.array([-LINGERING_S, LINGERING_S]))


class Company:
    def __init__(self, clocks: list[Clock], times: dict[int, float], links: Links, anchors: Placements) -> None:
        self._clocks, self._times = clocks, times
        clock_of = {key: clock for clock in clocks for key in clock.device.photos}
        placed = sorted(anchors.keys() & times.keys(), key=times.__getitem__)
        apart_m = distance_m(*(_positions(anchors, keys) for keys in (placed[:-1], placed[1:])))
        beside = [pair for pair, metres in zip(pairwise(placed), apart_m, strict=True) if metres <= MEETING_M]
        matching = [(key, other) for key in links if key in times for other in links[key] if other in times]
        # When each two devices met, and how far apart in time their photos were.
        self._meetings: dict[Clock, dict[Clock, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
        for key, other in (*matching, *beside, *(pair[::-1] for pair in beside)) if len(clocks) > 1 else ():
            if clock_of[key] is not clock_of[other] and (gap_s := abs(times[key] - times[other])) <= MEETING_S:
                self._meetings[clock_of[key]][clock_of[other]].append((times[key], gap_s))

    def place_between(self, anchors: Placements) -> Placements:
        """The photos that are no anchors, by their neighbours in time that are."""
        placed = {}
        for clock in self._clocks:
            rows = [row for row, key in enumerate(clock.device.photos) if key not in anchors]
            if not rows or not len(fixes := self._fixes_for(clock, anchors)):
                continue
            spots = Trail(fixes[:, :3], fixes[:, 3]).at(clock.times[rows])
            for row, position, radius_m, known, _ in zip(rows, *spots, strict=True):
                if known:
                    placed[clock.device.photos[row]] = placed_at(Position(*position), radius_m, Method.TIME)
        return placed

    def _fixes_for(self, clock: Clock, anchors: Placements) -> Array:
        """(N, 4): time, latitude, longitude and radius."""
        parts = [self._fixes_of(clock, anchors)]
        for other, met in self._meetings[clock].items():
            meetings, fixes = np.array(met), self._fixes_of(other, anchors)
            # The clocks are only seen to agree as closely as the photos of a meeting.
            slip_s = meetings[:, 1].min() + max(_slip_s(clock), _slip_s(other))
            fixes[:, 3] += WALKING_M_S * slip_s
            if slip_s <= 2 * MEETING_S:
                parts.append(fixes[(np.abs(fixes[:, :1] - np.unique(meetings[:, 0])) <= TOGETHER_S).any(axis=1)])
        fixes = np.concatenate(parts)
        return fixes[fixes[:, 0].argsort(kind="stable")]

    def _fixes_of(self, clock: Clock, anchors: Placements) -> Array:
        keys = [key for key in clock.device.photos if key in anchors]
        return np.array([(self._times[key], *anchors[key].position, anchors[key].radius_m) for key in keys]).reshape(
            -1, 4
        )


def _positions(anchors: Placements, keys: list[int]) -> Array:
    return np.array([anchors[key].position for key in keys]).reshape(-1, 2)


def _slip_s(clock: Clock) -> float:
    return LINGERING_S if clock.basis == Basis.ASSUMED else clock.slip_s
