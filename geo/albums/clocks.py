"""Works out the clock of each device of an album, and with that where the track puts its photos.

The surest device goes first. Its places then vouch for the photos of other devices that match them.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from math import hypot
from typing import NamedTuple

import numpy as np

from geo.albums.by_matches import Links, reach_m
from geo.albums.by_time import Array, Trail
from geo.albums.by_track import Basis, Clock, compare, place_on_track
from geo.albums.company import set_by_company
from geo.albums.devices import DRIFT_S, Device, face_s
from geo.albums.fitting import fit_clock
from geo.albums.shots import Placement, Placements
from geo.albums.zones import Zones, zone_offset_s
from search.common.geometry import Position

MAX_CHECK_RADIUS_M = 400.0
SETTLED_S = 120  # a clock that is known to within this needs no more witnesses
ALONG_TRACK = 0.8  # of a radius; an error across the track moves no clock

NO_ZONE = "The photos do not say their time zone."
DISAGREE = "Matching photos show that this clock, or another camera’s, is wrong."

_EXACT = np.zeros(1)
_DRIFTED = np.linspace(-DRIFT_S, DRIFT_S, 5)


@dataclass(frozen=True)
class Correction:
    """A person's word: the photo with this reading was really taken at this time."""

    reading: datetime
    really: datetime  # naive for the local time of a place that was not yet known


@dataclass(frozen=True, kw_only=True)
class Given:
    offset_s: int | None = None  # ahead of UTC, for the devices in `offset_devices`
    corrections: Mapping[str, Correction] = field(default_factory=dict)  # by the device's key


def offset_devices(devices: list[Device]) -> list[Device]:
    """One offset for a whole album is for the photos that state no zone or, if all state one, for all."""
    zoneless = [device for device in devices if not device.zoned]
    return [device for device in zoneless if not device.has_utc] or zoneless or devices


def set_clocks(
    devices: list[Device], anchors: Placements, links: Links, trail: Trail | None, zones: Zones, given: Given
) -> tuple[list[Clock], Placements]:
    """The clocks, in the order of the devices, and what the track gives."""
    said = {device: _as_said(device, devices, trail, zones, given) for device in devices}
    if trail is None:
        return set_by_company(list(said.values()), links), {}
    settling = _Settling(devices, anchors, links, trail)
    waiting = list(devices)
    while waiting:
        waiting.remove(device := min(waiting, key=lambda each: settling.rank(said[each])))
        settling.settle(said[device])
    for device in devices:  # those that came later may have more to say
        settling.settle(said[device])
    return [settling.clocks[device] for device in devices], settling.tracked


def _as_said(device: Device, devices: list[Device], trail: Trail | None, zones: Zones, given: Given) -> Clock:
    if correction := given.corrections.get(device.key):
        really = correction.really
        really = really.replace(tzinfo=really.tzinfo or zones.at(face_s(really)) or correction.reading.tzinfo or UTC)
        times = device.faces - (face_s(correction.reading) - really.timestamp())
        return Clock(device=device, times=times, basis=Basis.GIVEN, slips_s=_DRIFTED)
    if given.offset_s is not None and device in offset_devices(devices):
        return Clock(device=device, times=device.walls - given.offset_s, basis=Basis.GIVEN, slips_s=_EXACT)
    if device.states_time:
        slips_s = _EXACT if device.is_phone else _DRIFTED
        return Clock(device=device, times=device.stated, basis=Basis.ZONE, slips_s=slips_s)
    middle = float(np.median(device.walls))
    local = [zone_offset_s(zone, middle)] if (zone := zones.at(middle)) else []
    borrowed = Counter(round(each.walls[0] - each.stated[0]) for each in devices if each.states_time)
    guesses = [device.walls - offset_s for offset_s in (*local, *borrowed, 0)]
    times = next((each for each in guesses if trail and trail.spans(each).any()), guesses[0])
    return Clock(device=device, times=times, basis=Basis.ASSUMED, slips_s=_EXACT, doubt=NO_ZONE)


class _Check(NamedTuple):
    """Where a photo was taken, by other means than its own clock."""

    position: Position
    radius_m: float
    witness: Device | None  # the device that says so, if nothing has checked its clock


class _Settling:
    def __init__(self, devices: list[Device], anchors: Placements, links: Links, trail: Trail) -> None:
        self.clocks: dict[Device, Clock] = {}
        self.tracked: Placements = {}
        self._anchors, self._links, self._trail = anchors, links, trail
        self._device_of = {key: device for device in devices for key in device.photos}
        self._checks: dict[Device, dict[int, _Check]] = {device: {} for device in devices}
        self._used: dict[Device, int] = {}
        for key, anchor in anchors.items():
            self._note(key, anchor.position, anchor.radius_m, None)
            self._vouch(key, anchor, None)

    def rank(self, said: Clock) -> int:
        if said.is_sure:
            return 0
        if any(check.witness is None for check in self._checks[said.device].values()):
            return 1
        return 2 if said.basis == Basis.ZONE else 3

    def settle(self, said: Clock) -> None:
        device = said.device
        if self._used.get(device) == len(self._checks[device]):
            return
        self._used[device] = len(self._checks[device])
        checks = self._rows(said)
        clock = _fitted(said, self._trail, checks) if len(checks) and said.basis != Basis.GIVEN else said
        witnesses = {check.witness for check in self._checks[device].values()}
        hearsay = None not in witnesses and not said.is_sure
        if (
            hearsay
            and said.basis == Basis.ZONE
            and clock.basis == Basis.FITTED
            and clock.slip_s < _moved_s(said, clock)
        ):
            clock = replace(said, doubt=DISAGREE)  # it is one camera's word against another's
            for witness in filter(None, witnesses):
                self._place(replace(self.clocks[witness], doubt=DISAGREE))
        self._place(clock)
        for key in device.photos:
            if key not in self._anchors and key in self.tracked and self.tracked[key].confident:
                self._vouch(key, self.tracked[key], device if hearsay else None)

    def _place(self, clock: Clock) -> None:
        self.clocks[clock.device] = clock
        for key in clock.device.photos:
            self.tracked.pop(key, None)
        self.tracked |= place_on_track(clock, self._trail, self._rows(clock))

    def _rows(self, clock: Clock) -> Array:
        checks = self._checks[clock.device]
        rows = [
            (moment, *checks[key].position, checks[key].radius_m)
            for key, moment in zip(clock.device.photos, clock.times, strict=True)
            if key in checks
        ]
        return np.array(rows).reshape(-1, 4)

    def _vouch(self, key: int, place: Placement, witness: Device | None) -> None:
        """For the photos of other devices that match this one. A device that has been settled learns from no echo."""
        source = self._device_of.get(key)
        for other, inliers in self._links.get(key, {}).items():
            device = self._device_of.get(other)
            if device is None or device is source or other in self._anchors:
                continue
            clock = self.clocks.get(device)
            if clock is None or clock.doubt == NO_ZONE or clock.slip_s > SETTLED_S:
                self._note(other, place.position, hypot(place.radius_m, reach_m(inliers)), witness)

    def _note(self, key: int, position: Position, radius_m: float, witness: Device | None) -> None:
        if (device := self._device_of.get(key)) and radius_m <= MAX_CHECK_RADIUS_M:
            earlier = self._checks[device].get(key)
            if earlier is None or radius_m < earlier.radius_m:
                self._checks[device][key] = _Check(position, radius_m, witness)


def _moved_s(said: Clock, clock: Clock) -> float:
    return float(abs(said.times[0] - clock.times[0]))


def _fitted(said: Clock, trail: Trail, checks: Array) -> Clock:
    """What was said, unless the checks fit the track and do not bear that out."""
    device = said.device
    expected_s = 0 if device.states_time else device.stated[0] - said.times[0]
    shift = np.array([1, 0, 0, 0])
    fit = fit_clock(
        trail,
        checks + expected_s * shift,
        device.stated,
        expected_s=expected_s,
        is_phone=device.is_phone and device.states_time,
    )
    if device.states_time and fit.expected_stands:
        return (
            said if device.is_phone else replace(said, slips_s=np.unique(fit.plausible_s.clip(-SETTLED_S, SETTLED_S)))
        )
    on = compare(trail, checks + (expected_s - fit.best_s) * shift)[1]
    if not on.any():
        return said
    return Clock(
        device=device,
        times=device.stated - fit.best_s,
        basis=Basis.FITTED,
        slips_s=fit.plausible_s - fit.best_s,
        slack_m=ALONG_TRACK * float(checks[on, 3].min()),  # many estimates may share one error
    )
