"""A placed album as a story: its stops and its route."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from geo.albums.placing import Trip
from geo.albums.shots import Placed
from search.common.geometry import Position, distance_m

SAME_STOP_M = 75.0
ROUTE_RADIUS_M = 500.0  # vaguer photos would only make the route zigzag
ROUTE_POINTS = 1500


@dataclass(frozen=True, kw_only=True)
class Stop:
    landmark: str  # "" on the way between landmarks
    wikipedia: str
    placed: bool
    photos: list[int]


def stops_of(trip: Trip) -> list[Stop]:
    """A landmark that was visited twice is two stops. Photos with no time follow, and those with no place come last."""
    placed = [photo for photo in trip.photos if photo.placement]
    names = _names(placed)
    timed = [photo.id for photo in placed if photo.id in trip.times]
    runs = [(name, list(keys)) for name, keys in groupby(timed, names.get)]
    last_visit = {name: keys for name, keys in runs if name}
    for key in (photo.id for photo in placed if photo.id not in trip.times):
        if names[key] not in last_visit:
            runs.append((names[key], last_visit.setdefault(names[key] or "", [])))
        last_visit[names[key]].append(key)
    articles = {photo.shot.landmark: photo.shot.wikipedia for photo in placed if photo.shot.wikipedia}
    stops = [
        Stop(landmark=name or "", wikipedia=articles.get(name or "", ""), placed=True, photos=keys)
        for name, keys in runs
    ]
    unplaced = [photo.id for photo in trip.photos if not photo.placement]
    return [*stops, Stop(landmark="", wikipedia="", placed=False, photos=unplaced)] if unplaced else stops


def route_of(trip: Trip) -> list[Position]:
    """The track while photos were being taken; without one, from photo to photo. Empty if nothing has a time."""
    times = trip.times
    visited = [
        (times[photo.id], *photo.placement.position)
        for photo in trip.photos
        if photo.id in times
        and photo.placement
        and photo.placement.radius_m <= ROUTE_RADIUS_M
        and not photo.placement.doubt
    ]
    points = np.array(visited).reshape(-1, 3)
    if trip.track is not None and len(points):
        # A track often starts at the front door, which is no part of an album that may be shared.
        moments, (first, last) = trip.track[:, 0], points[[0, -1], 0]
        during = trip.track[(moments >= first) & (moments <= last)]
        if len(during) and not trip.track_problem:
            before, after = points[:, 0] < during[0, 0], points[:, 0] > during[-1, 0]
            points = np.concatenate([points[before], during[:: len(during) // ROUTE_POINTS + 1], points[after]])
    return [Position(*point) for point in points[:, 1:].tolist()] if len(points) > 1 else []


def whole_track(trip: Trip) -> list[Position]:
    """For the owner alone, to judge a clock by. Empty unless one is in doubt."""
    if trip.track is None or not trip.track_problem:
        return []
    return [Position(*point) for point in trip.track[:: len(trip.track) // ROUTE_POINTS + 1, 1:].tolist()]


def _names(placed: list[Placed]) -> dict[int, str]:
    """A photo that shows no landmark belongs to the one that it was taken beside."""
    positions = {photo.id: photo.placement.position for photo in placed if photo.placement}
    names = {photo.id: photo.shot.landmark for photo in placed}
    named = [key for key, name in names.items() if name]
    nameless = [key for key, name in names.items() if not name]
    if named and nameless:
        here, there = (np.array([positions[key] for key in keys]) for keys in (nameless, named))
        for key, apart_m in zip(nameless, distance_m(here[:, None], there[None]), strict=True):
            names[key] = names[named[apart_m.argmin()]] if apart_m.min() <= SAME_STOP_M else ""
    return names
