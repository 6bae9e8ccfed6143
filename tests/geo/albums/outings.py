"""Made-up days out whose truth is known: one to three devices, their zones and clock errors, and a track with gaps."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from itertools import combinations
from zoneinfo import ZoneInfo

import numpy as np

from geo.albums.placing import place_album
from geo.albums.shots import Method, Shot, placed_at
from search.common.geometry import Position, distance_m
from search.formats.timing import Timing
from tests.trips import METRES_PER_DEGREE

TOWNS = {
    "Europe/Stockholm": (55.70, 13.19),
    "Europe/London": (51.50, -0.10),
    "America/Los_Angeles": (37.77, -122.44),
    "Asia/Kathmandu": (27.71, 85.32),
    "Australia/Adelaide": (-34.93, 138.60),
    "Pacific/Fiji": (-16.82, 180.0),
}
MARGIN_S = 1200  # photos are also taken before the track starts, and after it ends


@dataclass
class Outing:
    shots: dict
    track: np.ndarray
    truth: dict
    tracked: set  # the photos taken between the track's start and its end, gaps included
    each_device_placed: bool  # by a photo with a position, or one that matches such a device's
    unchecked_lie: bool  # a device states a wrong time, and has no such photo


def outing(seed):
    rng = np.random.default_rng(seed)
    name = rng.choice(list(TOWNS))
    start = datetime(2024, 1, 1, 7, tzinfo=ZoneInfo(name)) + timedelta(int(rng.integers(365)), int(rng.integers(14400)))
    way, riding = _way(rng, int(rng.uniform(3, 8) * 3600))

    def position(metres):
        latitude, longitude = TOWNS[name]
        east = longitude + metres[..., 1] / METRES_PER_DEGREE / np.cos(np.radians(latitude))
        return np.stack([latitude + metres[..., 0] / METRES_PER_DEGREE, (east + 180) % 360 - 180], axis=-1)

    def near(second, radius_m, method):
        return placed_at(Position(*position(way[second] + rng.normal(0, radius_m / 3, 2))), radius_m, method)

    logged = np.arange(MARGIN_S, len(way) - MARGIN_S, rng.choice([1, 5, 10, 30]))
    for gap in rng.integers(len(way), size=rng.integers(4)):
        logged = logged[(logged < gap) | (logged > gap + rng.uniform(120, 1200))]
    track = np.c_[start.timestamp() + logged, position(way[logged] + rng.normal(0, 3, (len(logged), 2)))]

    on_foot = np.flatnonzero(~riding)
    during = on_foot[(on_foot >= logged[0]) & (on_foot <= logged[-1])]
    fields, seconds, owners, placed, lying = [], [], [], set(), set()
    for device in range(count := int(rng.integers(1, 4))):
        moments = [rng.choice(on_foot if rng.random() < 0.2 else during) for _ in range(rng.integers(5, 30))]
        # Companions now and then photograph the same thing.
        for row in range(rng.integers(4) if device else 0):
            moments[row] = np.clip(rng.choice(seconds) + rng.integers(-40, 40), 0, len(way) - 1)
        timing, lies = _clock(rng, device, start.utcoffset())
        known = rng.choice(len(moments), rng.choice([0, 1, 1, 1, 2, 4]), replace=False)
        placed |= {device} if len(known) else set()
        lying |= {device} if lies else set()
        for row, second in enumerate(moments):
            fields.append({"timing": timing(start.astimezone(UTC) + timedelta(seconds=int(second)))})
            if row in known and rng.random() < 0.5:
                fields[-1]["own"] = near(second, 15, Method.CAMERA)
            elif row in known:
                fields[-1]["seen"] = near(second, rng.uniform(25, 70), Method.RECOGNISED)
        seconds += moments
        owners += [device] * len(moments)

    links, matched = [{} for _ in seconds], set()
    apart_m = np.linalg.norm(way[seconds][:, None] - way[seconds], axis=-1)
    for one, other in combinations(range(len(seconds)), 2):
        if apart_m[one, other] < 60 and rng.random() < 0.5:
            links[one][other] = int(np.clip(2000 / (apart_m[one, other] + 8) * rng.uniform(0.5, 1.2), 12, 300))
            matched |= {(owners[one], owners[other]), (owners[other], owners[one])}
    for _ in range(count):
        placed |= {other for one, other in matched if one in placed}
    return Outing(
        shots={key: Shot(name=f"{key}.jpg", links=links[key], **each) for key, each in enumerate(fields)},
        track=track,
        truth=dict(enumerate(position(way[seconds]))),
        tracked={key for key, second in enumerate(seconds) if logged[0] <= second <= logged[-1]},
        each_device_placed=len(placed) == count,
        unchecked_lie=bool(lying - placed),
    )


def _way(rng, length_s):
    """Metres north and east at each second: streets on foot, with rests, rides and turns that may lead back."""
    steps, riding, heading = [], [], rng.uniform(0, 2 * np.pi)
    while sum(map(len, steps)) < length_s:
        kind = rng.choice(3, p=[0.89, 0.09, 0.02])
        pace = (rng.uniform(0.7, 1.4), 0, rng.uniform(6, 14))[kind]
        seconds = int(rng.uniform(60, (300, 600, 600)[kind]))
        heading += rng.normal(0, 0.7)
        steps.append(np.tile([pace * np.cos(heading), pace * np.sin(heading)], (seconds, 1)))
        riding += [kind == 2] * seconds
    return np.concatenate(steps).cumsum(axis=0), np.array(riding)


def _clock(rng, number, local):
    """What a device writes at a true time, and whether it states a time that is wrong."""
    is_phone, states_zone, takeout = rng.random(3) < (0.3, 0.5, 0.2)
    zone = local if is_phone or rng.random() < 0.6 else timedelta(hours=int(rng.integers(-8, 10)))
    errors_s = (0, rng.uniform(-300, 300), 3600 * rng.integers(-14, 15), rng.uniform(-14, 14) * 3600)
    error_s = 0 if is_phone else round(errors_s[rng.integers(4)])

    def timing(utc):
        reading = (utc + timedelta(seconds=error_s)).astimezone(timezone(zone))
        return Timing(
            reading=reading if states_zone else reading.replace(tzinfo=None),
            utc=utc if takeout else None,
            make="Apple" if is_phone else "Canon",
            serial=str(number),
        )

    return timing, bool(states_zone and error_s and not takeout)


def tally(seeds):
    """Counts of photos. Those of outings with an unchecked lie are kept apart: nothing in such an album shows it."""
    counts = Counter()
    for seed in seeds:
        day = outing(seed)
        for photo in place_album(day.shots, day.track).photos:
            place = photo.placement
            confident = bool(place and place.confident)
            if day.each_device_placed and photo.id in day.tracked:
                counts.update(placeable=1, placed=confident)
            if confident and not place.own:
                outside = bool(distance_m(place.position, day.truth[photo.id]) > place.radius_m)
                kind = "lied_" if day.unchecked_lie else ""
                counts.update({f"{kind}confident": 1, f"{kind}outside": outside})
    return counts
