"""The cameras and phones of an album, and what each says about the time before anything is checked."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, time

import numpy as np

from geo.albums.by_time import Array
from search.formats.timing import Timing

ZONE_STEP_S = 900  # every time zone is a multiple of this
DRIFT_S = 30  # allowed for in a clock that was set by hand, and that nothing contradicts
STALE_FIX_S = 120
# Their clocks follow the network.
_PHONE_MAKERS = {
    *("apple", "asus", "fairphone", "google", "hmd", "honor", "htc", "huawei", "lg", "lge", "motorola", "nokia"),
    *("nothing", "oneplus", "oppo", "realme", "samsung", "vivo", "xiaomi"),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Device:
    key: str
    name: str
    photos: list[int]  # P ids, in order of time
    walls: Array  # (P,) what its clock read, as if that were UTC
    faces: Array  # (P,) the same, less the zone that each photo states
    stated: Array  # (P,) Unix times: the faces, unless Takeout or GPS says better
    zoned: bool
    has_utc: bool
    is_phone: bool

    @property
    def states_time(self) -> bool:
        return self.zoned or self.has_utc


def devices_of(timings: Mapping[int, Timing]) -> list[Device]:
    """Those with most photos first. A photo with no time belongs to none."""
    groups: dict[tuple[object, ...], dict[int, Timing]] = defaultdict(dict)
    timed = [(face_s(moment), key, moment) for key, timing in timings.items() if (moment := moment_of(timing))]
    for _, key, moment in sorted(timed):
        timing = timings[key]
        # With no name to go by, another zone is the only sign of another device.
        zone = bool(moment.tzinfo) if timing.make or timing.model else moment.utcoffset()
        groups[timing.make, timing.model, timing.serial, timing.edited, zone][key] = timing
    devices = [_device(hashlib.sha256(repr(key).encode()).hexdigest()[:12], each) for key, each in groups.items()]
    return sorted(devices, key=lambda device: -len(device.photos))


def moment_of(timing: Timing) -> datetime | None:
    """Midnight exactly is a date with no time, or a clock that was never set."""
    return timing.reading if timing.reading and timing.reading.time() != time() else timing.utc


def face_s(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _device(key: str, timings: dict[int, Timing]) -> Device:
    first = next(iter(timings.values()))
    moments = [moment for timing in timings.values() if (moment := moment_of(timing))]
    faces = np.array([face_s(moment) for moment in moments])
    zoned, is_phone = bool(moments[0].tzinfo), first.make.lower().partition(" ")[0] in _PHONE_MAKERS
    leads = _leads_s(list(timings.values()), faces, zoned=zoned, is_phone=is_phone)
    told = np.flatnonzero(np.isfinite(leads))
    stated = faces
    if len(told):  # the others follow the photo nearest in time, as the clock may have been changed on the way
        stated = faces - leads[told[np.searchsorted((faces[told[1:]] + faces[told[:-1]]) / 2, faces)]]
        stated = np.where(np.isfinite(leads), faces - leads, stated)
    return Device(
        key=key,
        name=_name(first),
        photos=list(timings),
        walls=np.array([face_s(moment.replace(tzinfo=None)) for moment in moments]),
        faces=faces,
        stated=stated,
        zoned=zoned,
        has_utc=bool(len(told)),
        is_phone=is_phone,
    )


def _leads_s(timings: list[Timing], faces: Array, *, zoned: bool, is_phone: bool) -> Array:
    """How far each face is ahead of the photo's true time. NaN where that is not known."""
    by_takeout, by_gps = (
        faces - [moment.timestamp() if (moment := getattr(timing, name)) else np.nan for timing in timings]
        for name in ("utc", "gps_time")
    )
    # A fix may be older than its photo, so what is nearly a zone is that zone, and a phone is out by nothing else.
    zones = (by_gps / ZONE_STEP_S).round() * ZONE_STEP_S
    near = np.abs(by_gps - zones) <= (STALE_FIX_S if is_phone else DRIFT_S)
    if is_phone:
        by_gps = np.where(near & (not zoned), zones, np.nan)
    elif np.isfinite(by_gps).any():
        by_gps[np.isfinite(by_gps)] = np.nanquantile(np.where(near, zones, by_gps), 0.5, method="lower")
    return np.asarray(np.where(np.isfinite(by_takeout), np.round(by_takeout - faces % 1), by_gps))


def _name(timing: Timing) -> str:
    maker = timing.make.partition(" ")[0]
    name = timing.model if maker.lower() in timing.model.lower() else f"{maker} {timing.model}".strip()
    remarks = [f"no. …{timing.serial[-4:]}"] * bool(timing.serial) + ["times edited"] * timing.edited
    return (name or "Unnamed camera") + (f" ({', '.join(remarks)})" if remarks else "")
