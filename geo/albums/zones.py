"""The time zone of a place, and of a trip at a moment."""

from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
from tzfpy import get_tz

from geo.albums.by_time import Array, Trail
from geo.albums.devices import Device
from geo.albums.shots import Placements
from search.common.geometry import Position


def zone_at(position: Position) -> tzinfo:
    return ZoneInfo(get_tz(position.longitude, position.latitude) or "UTC")


def zone_offset_s(zone: tzinfo, moment: float) -> float:
    offset = datetime.fromtimestamp(moment, zone).utcoffset()
    return offset.total_seconds() if offset else 0


class Zones:
    """Goes by the place nearest in time, on the track or among the placed photos."""

    def __init__(self, devices: list[Device], anchors: Placements, trail: Trail | None) -> None:
        times = {key: time for device in devices for key, time in zip(device.photos, device.stated, strict=True)}
        # A photo with no time counts as long ago, so it is gone by only if there is nothing else.
        visits = np.array([(times.get(key, -1e11), *each.position) for key, each in anchors.items()]).reshape(-1, 3)
        self._visits: Array = np.r_[visits, np.c_[trail.times, trail.positions]] if trail else visits

    def at(self, moment: float) -> tzinfo | None:
        if not len(self._visits):
            return None
        return zone_at(Position(*self._visits[np.abs(self._visits[:, 0] - moment).argmin(), 1:].tolist()))
