"""Where each photo of an album goes. The page, the API and the command all call this."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo

import numpy as np

from geo.albums.by_matches import Links, place_by_matches, reach_m
from geo.albums.by_time import Trail
from geo.albums.by_track import GAP, MAX_MISFIT_M, OFF_TRACK, VAGUE_CLOCK, Basis, Clock
from geo.albums.clocks import DISAGREE, NO_ZONE, Given, set_clocks
from geo.albums.company import Company
from geo.albums.devices import devices_of
from geo.albums.shots import CONFIDENT_RADIUS_M, Method, Placed, Placement, Placements, Shot
from geo.albums.zones import Zones, zone_at
from search.common.geometry import distance_m
from search.formats.tracks import Track

SAME_RESULT_M = 10.0
SAME_RESULT_SHARE = 0.25  # of the radius: an estimate shifts a little with every photo that is added
LONGEST_FLIGHT_M = 20_000.0  # of a drone, from the pilot who carries the track

NOT_DURING = "No photo was taken while the track ran."
_ELSEWHERE = "Other evidence puts this photo somewhere else."
_MATCHES_ELSEWHERE = "The photos that it matches were taken somewhere else."
_VOID = "The camera says that it had no GPS fix, so this may be an old position."
_NOTHING_GIVEN = Given()


@dataclass(frozen=True, kw_only=True)
class Trip:
    photos: list[Placed]  # in order of time, then those without one by name
    clocks: list[Clock]  # one for each device
    clock_problems: dict[Clock, str]  # of those that leave results from the track in doubt
    times: dict[int, float]  # Unix time of each photo that has one
    zones: Zones
    track: Track | None

    @property
    def track_problem(self) -> str:
        if self.track is not None and self.photos and not self.clocks:
            return "No photo says when it was taken, so the track cannot place any."
        for clock, problem in self.clock_problems.items():
            whose = f"{clock.device.name}: " if len(self.clocks) > 1 else ""
            return f"{whose}{problem} {'Give' if problem == NO_ZONE else 'Check'} the clock offset."
        return ""

    def local_time(self, photo: Placed) -> datetime | None:
        """When it was really taken, in the time zone of its place or else its own. Naive if there is neither."""
        if (moment := self.times.get(photo.id)) is None:
            return None
        zone = self.zone_of(photo) or (photo.shot.taken.tzinfo if photo.shot.taken else None)
        return datetime.fromtimestamp(moment, zone or UTC).replace(tzinfo=zone)

    def zone_of(self, photo: Placed) -> tzinfo | None:
        return zone_at(photo.placement.position) if photo.placement else self.zones.at(self.times[photo.id])


def place_album(shots: Mapping[int, Shot], track: Track | None = None, given: Given = _NOTHING_GIVEN) -> Trip:
    anchors = {key: anchor for key, shot in shots.items() if (anchor := _anchor(shot))}
    open_shots = {key: shot for key, shot in shots.items() if not shot.rejected and not shot.error}
    links = _both_ways(open_shots)
    devices = devices_of({key: shot.timing for key, shot in shots.items()})
    trail = None if track is None else Trail.of_track(track)
    zones = Zones(devices, anchors, trail)
    clocks, tracked = set_clocks(devices, anchors, links, trail, zones, given)
    times = {key: time for clock in clocks for key, time in zip(clock.device.photos, clock.times.tolist(), strict=True)}
    tracked |= _contradicted(tracked, anchors, links, clocks)
    exact = {key for clock in clocks if clock.basis != Basis.FITTED for key in clock.device.photos}
    for key in open_shots.keys() & tracked.keys():
        if key not in anchors:
            anchors |= {key: tracked[key]} if tracked[key].confident else {}
        elif anchors[key] is shots[key].seen:
            anchors[key] = _recognised_or_tracked(anchors[key], tracked[key], exact=key in exact)

    sure = {key: anchor for key, anchor in anchors.items() if not anchor.doubt}
    matched = place_by_matches(links, sure)
    company = Company(clocks, times, links, sure)
    timed = company.place_between(sure)
    # Photos that only their matches could place are neighbours in time too, though they cannot vouch for themselves.
    widened = company.place_between(sure | {key: each for key, each in matched.items() if each.confident})

    # Photos that the track placed know no more than it does about its gaps.
    gaps = any(each.doubt == GAP for each in tracked.values())
    unaided = (
        company.place_between({key: each for key, each in sure.items() if each.method != Method.TRACK}) if gaps else {}
    )

    def offer(key: int) -> Placement | None:
        if key not in open_shots:
            return None
        on_track, by_match = tracked.get(key), matched.get(key)
        # Either may be the wrong one: a companion or a poster matches anywhere.
        if (
            on_track
            and by_match
            and on_track.doubt in (OFF_TRACK, _MATCHES_ELSEWHERE)
            and not on_track.agrees_with(by_match)
        ):
            return anchors.get(key) or replace(on_track, doubt=_MATCHES_ELSEWHERE)
        neighbours = timed.get(key) if by_match else widened.get(key)
        if on_track and on_track.doubt == GAP:
            neighbours = unaided.get(key)
            neighbours = neighbours if neighbours and neighbours.radius_m < on_track.radius_m else None
        return anchors.get(key) or _best(by_match, neighbours, on_track) or shots[key].seen

    order = sorted(shots, key=lambda key: (times.get(key, np.inf), shots[key].name, key))
    return Trip(
        photos=[_settled(key, shots[key], offer(key)) for key in order],
        clocks=clocks,
        clock_problems={} if trail is None else _clock_problems(clocks, trail, tracked, anchors),
        times=times,
        zones=zones,
        track=track,
    )


def _both_ways(shots: Mapping[int, Shot]) -> Links:
    links: dict[int, dict[int, int]] = defaultdict(dict, {key: {} for key in shots})
    for key, shot in shots.items():
        for other, inliers in shot.links.items():
            if other in shots and inliers > links[key].get(other, 0):
                links[key][other] = links[other][key] = inliers
    return dict(links)


def _anchor(shot: Shot) -> Placement | None:
    """Accepting what the album itself gave adds nothing to what the album knows."""
    chosen = shot.chosen
    if chosen and (chosen.method == Method.HAND or chosen.own):
        return replace(chosen, doubt="")
    if chosen and chosen.method == Method.RECOGNISED and (shot.pinned or _still_gives(shot.seen, chosen)):
        return replace(chosen, doubt="")
    recognised = shot.seen and shot.seen.method == Method.RECOGNISED and not shot.rejected
    return shot.own or (shot.seen if recognised else None)


def _settled(key: int, shot: Shot, offer: Placement | None) -> Placed:
    """An accepted result lasts only while the album still gives it, so it follows every fact that it rests on."""
    if shot.void and not shot.rejected:
        shot, offer = _with_void_fix(shot, shot.void, offer)
    chosen = shot.chosen
    if chosen is None or shot.pinned or chosen.method == Method.HAND or chosen.own:
        return Placed(key, shot, chosen or shot.own or offer)
    if offer and _still_gives(offer, chosen):
        return Placed(key, shot, replace(chosen, radius_m=max(chosen.radius_m, offer.radius_m)))
    return Placed(key, replace(shot, chosen=None), shot.own or offer, reopened=not shot.own)


def _still_gives(offer: Placement | None, chosen: Placement) -> bool:
    if offer is None or (chosen.confident and not offer.confident):
        return False
    near_m = max(SAME_RESULT_M, SAME_RESULT_SHARE * min(offer.radius_m, chosen.radius_m))
    return offer.position == chosen.position or bool(distance_m(offer.position, chosen.position) <= near_m)


def _with_void_fix(shot: Shot, void: Placement, offer: Placement | None) -> tuple[Shot, Placement | None]:
    """Some cameras keep an old fix, while some drones call a good one void."""
    if offer and offer.confident and offer.agrees_with(void):
        return replace(shot, own=void), offer
    if offer and offer.method != Method.GUESS and distance_m(offer.position, void.position) > LONGEST_FLIGHT_M:
        return shot, offer
    return shot, replace(void, doubt=_VOID)


def _best(*candidates: Placement | None) -> Placement | None:
    """The tightest, with a doubt raised if another one that is to be believed lies elsewhere."""
    ranked = sorted(filter(None, candidates), key=lambda each: (bool(each.doubt), each.radius_m))
    if not ranked:
        return None
    disputed = any(not other.doubt and not other.agrees_with(ranked[0]) for other in ranked[1:])
    return replace(ranked[0], doubt=_ELSEWHERE) if disputed else ranked[0]


def _recognised_or_tracked(seen: Placement, tracked: Placement, *, exact: bool) -> Placement:
    """Where the two agree, the clock is borne out, and a close track is better than its allowance for drift says."""
    if exact and tracked.confident and tracked.radius_m <= MAX_MISFIT_M and tracked.agrees_with(seen):
        return tracked
    return _best(seen, tracked) or seen


def _contradicted(tracked: Placements, anchors: Placements, links: Links, clocks: list[Clock]) -> Placements:
    """Track positions far from all the photos that they match. Those placed by the same clock count only alone."""
    known = {key: each for key, each in tracked.items() if each.confident} | anchors
    clock_of = {key: clock for clock in clocks for key in clock.device.photos}
    pairs = [(key, other) for key in known.keys() - anchors.keys() for other in links.get(key, ()) if other in known]
    if not pairs:
        return {}
    row_of = {key: row for row, key in enumerate(known)}
    places = np.array([(*each.position, each.radius_m) for each in known.values()])
    ours, theirs = places[np.array([(row_of[key], row_of[other]) for key, other in pairs]).T]
    spare_m = distance_m(ours[:, :2], theirs[:, :2]) - ours[:, 2] - theirs[:, 2] - CONFIDENT_RADIUS_M
    verdicts: dict[int, tuple[bool, bool]] = {}
    for (key, other), metres in zip(pairs, spare_m.tolist(), strict=True):
        independent = other in anchors or clock_of[key] is not clock_of[other]
        verdict = independent, metres <= 0 or metres <= reach_m(links[key][other])
        verdicts[key] = max(verdicts.get(key, verdict), verdict)
    return {key: replace(tracked[key], doubt=_MATCHES_ELSEWHERE) for key, (_, agree) in verdicts.items() if not agree}


def _clock_problems(clocks: list[Clock], trail: Trail, tracked: Placements, anchors: Placements) -> dict[Clock, str]:
    problems = {}
    for clock in clocks:
        doubts = [tracked[key].doubt for key in clock.device.photos if key in tracked]
        if all(doubts) and not trail.spans(clock.times).any():
            # A device that the track has nothing to add to need not have been there.
            if not tracked or not anchors.keys() >= set(clock.device.photos):
                problems[clock] = NOT_DURING
        elif problem := next((each for each in (NO_ZONE, DISAGREE, OFF_TRACK) if each in doubts), ""):
            problems[clock] = problem
        elif 2 * doubts.count(VAGUE_CLOCK) >= len(doubts):
            problems[clock] = VAGUE_CLOCK
    return problems
