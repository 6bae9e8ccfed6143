"""Where each photo of an album goes. The page, the API and the command all call this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from geo.albums.by_matches import place_by_matches
from geo.albums.by_time import MAX_MISFIT_M, Basis, Clock, place_between, set_clock
from geo.albums.shots import CONFIDENT_RADIUS_M, FIX_RADIUS_M, Method, Placed, Placement, Shot
from search.formats.tracks import Track

Placements = dict[int, Placement]

_NO_ZONE = "The photos do not say their time zone. Give the clock offset."
_OFF_TRACK = "Photos with a position were not on the track at their time. Check the clock offset."
_ELSEWHERE = "Other evidence puts this photo somewhere else."


@dataclass(frozen=True, kw_only=True)
class Trip:
    photos: list[Placed]  # in order of time, then those without one by name
    clock: Clock
    track: Track | None
    track_problem: str


def place_album(shots: Mapping[int, Shot], track: Track | None = None, offset_s: int | None = None) -> Trip:
    anchors = {key: anchor for key, shot in shots.items() if (anchor := _anchor(shot))}
    clock = set_clock({key: shot.taken for key, shot in shots.items() if shot.taken}, anchors, track, offset_s)
    doubt = _NO_ZONE if clock.basis == Basis.ASSUMED else _OFF_TRACK if clock.misfit_m > MAX_MISFIT_M else ""
    tracked = {} if track is None else _by_track(clock, track, doubt)
    open_shots = {key: shot for key, shot in shots.items() if not shot.rejected and not shot.error}
    for key in open_shots.keys() & tracked.keys():
        if key not in anchors or anchors[key].method == Method.RECOGNISED:
            best = _best(anchors.get(key), tracked[key])
            anchors |= {key: best} if best and (best.confident or key in anchors) else {}

    sure = {key: anchor for key, anchor in anchors.items() if not anchor.doubt}
    matched = place_by_matches(
        {key: shot.links for key, shot in shots.items() if key in open_shots or key in sure}, sure
    )
    timed = _by_neighbours(clock, sure)
    # Photos that only their matches could place are neighbours in time too, though they cannot vouch for themselves.
    widened = _by_neighbours(clock, sure | {key: each for key, each in matched.items() if each.confident})

    def final(key: int, shot: Shot) -> Placement | None:
        if shot.chosen or shot.own or key not in open_shots:
            return shot.chosen or shot.own
        neighbours = timed.get(key) if key in matched else widened.get(key)
        return anchors.get(key) or _best(matched.get(key), neighbours, tracked.get(key)) or shot.seen

    order = sorted(shots, key=lambda key: (clock.times.get(key, np.inf), shots[key].name, key))
    return Trip(
        photos=[Placed(key, shots[key], final(key, shots[key])) for key in order],
        clock=clock,
        track=track,
        track_problem="" if track is None or not shots else _track_problem(clock, tracked, doubt),
    )


def _anchor(shot: Shot) -> Placement | None:
    """Accepting what the album itself gave adds nothing to what the album knows."""
    if shot.chosen and shot.chosen.method in (Method.HAND, Method.RECOGNISED):
        return replace(shot.chosen, doubt="")
    recognised = shot.seen and shot.seen.method == Method.RECOGNISED and not shot.rejected
    return shot.own or (shot.seen if recognised else None)


def _best(*candidates: Placement | None) -> Placement | None:
    """The tightest, with a doubt raised if another one that is to be believed lies elsewhere."""
    ranked = sorted(filter(None, candidates), key=lambda each: (bool(each.doubt), each.radius_m))
    if not ranked:
        return None
    disputed = any(not other.doubt and not other.agrees_with(ranked[0]) for other in ranked[1:])
    return replace(ranked[0], doubt=_ELSEWHERE) if disputed else ranked[0]


def _by_track(clock: Clock, track: Track, doubt: str) -> Placements:
    radii_m = np.full(len(track), FIX_RADIUS_M + clock.misfit_m)
    track = np.asfortranarray(track)  # or each search would copy the column of times
    placed = {key: place_between(moment, track, radii_m, Method.TRACK) for key, moment in clock.times.items()}
    gap = "The track has no point near this time."
    return {
        key: replace(each, doubt=doubt or (gap if each.radius_m > CONFIDENT_RADIUS_M else ""))
        for key, each in placed.items()
        if each
    }


def _by_neighbours(clock: Clock, anchors: Placements) -> Placements:
    known = sorted(
        (clock.times[key], *each.position, each.radius_m) for key, each in anchors.items() if key in clock.times
    )
    fixes = np.array(known, np.float64).reshape(-1, 4)
    placed = {
        key: place_between(moment, fixes[:, :3], fixes[:, 3], Method.TIME)
        for key, moment in clock.times.items()
        if key not in anchors
    }
    return {key: each for key, each in placed.items() if each}


def _track_problem(clock: Clock, tracked: Placements, doubt: str) -> str:
    if not clock.times:
        return "No photo says when it was taken, so the track cannot place any."
    return doubt if tracked else "No photo was taken while the track ran. Check the clock offset."
