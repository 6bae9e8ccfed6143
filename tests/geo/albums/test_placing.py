from dataclasses import replace
from datetime import timedelta, timezone
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geo.albums.by_track import Basis
from geo.albums.clocks import Given
from geo.albums.placing import place_album
from geo.albums.shots import Method, Shot, placed_at
from geo.albums.timeline import route_of, stops_of
from search.common.geometry import Position, distance_m
from search.formats.timing import Timing
from search.formats.tracks import read_track
from tests.trips import NOON, WALK, gpx, north

TRACK = read_track(BytesIO(WALK))
PARIS = timezone(timedelta(hours=2))


def shot(*, at=None, seconds=None, seen=None, taken=None, timing=None, **more):
    if seconds is not None:
        taken = (NOON + timedelta(seconds=seconds)).replace(tzinfo=None)
    return Shot(
        name="a.jpg",
        own=at and placed_at(at, 15, Method.CAMERA),
        seen=seen and placed_at(seen, 40, Method.RECOGNISED),
        timing=timing or Timing(reading=taken),
        **more,
    )


def trip(*shots, track=None, offset_s=None):
    return place_album(dict(enumerate(shots)), track, Given(offset_s=offset_s))


def place(*shots, **options):
    """Of the first shot."""
    return next(photo.placement for photo in trip(*shots, **options).photos if photo.id == 0)


def off(placement, position):
    return float(distance_m(placement.position, position))


def street(placed, length):
    """Photos ten metres apart, each matching its next two."""
    return [shot(at=north(10 * k) if k in placed else None, links={k + 1: 90, k + 2: 35}) for k in range(length)]


def test_a_run_is_strung_between_the_photos_at_its_ends():
    for photo in trip(*street({0, 1, 7, 8}, 9)).photos[2:7]:
        assert photo.placement.method == Method.MATCH
        assert photo.placement.estimated
        assert off(photo.placement, north(10 * photo.id)) < 2


def test_a_walk_is_carried_on_past_its_last_placed_photo_with_a_growing_radius():
    beyond = trip(*street(range(6), 9)).photos[6:]
    assert all(off(photo.placement, north(10 * photo.id)) < 8 for photo in beyond)
    assert beyond[0].placement.radius_m < beyond[1].placement.radius_m < beyond[2].placement.radius_m


def test_photos_that_match_only_one_another_stay_unplaced():
    assert place(shot(links={1: 90}), shot(), shot(at=north(0))) is None


def test_something_that_matches_in_two_towns_places_nothing():
    assert place(shot(links={1: 60, 2: 55}), shot(at=north(0)), shot(at=north(9000))) is None


def test_a_match_that_the_clock_contradicts_is_not_confident():
    found = place(shot(seconds=60, links={1: 80}), shot(at=north(9000)), shot(at=north(0), seconds=50))
    assert found.doubt
    assert not found.confident


def test_a_guess_is_shown_but_places_no_other_photo():
    guess = replace(shot(), seen=placed_at(north(0), 50, Method.GUESS))
    assert not place(guess).confident
    assert place(shot(links={1: 90}), guess) is None


def test_a_rejected_result_neither_shows_nor_places_others():
    rejected = shot(seen=north(0), rejected=True)
    assert [photo.placement for photo in trip(shot(links={1: 90}), rejected).photos] == [None, None]


def test_a_photos_own_position_beats_what_it_shows():
    (photo,) = trip(shot(at=north(0), seen=north(5000))).photos
    assert (photo.placement.method, photo.acceptable) == (Method.CAMERA, False)
    assert off(photo.alternative, north(5000)) < 1


def test_neighbours_in_time_are_averaged_across_longitude_180():
    found = place(
        shot(seconds=150), shot(at=Position(5, 179.999), seconds=100), shot(at=Position(5, -179.999), seconds=200)
    )
    assert found.method == Method.TIME
    assert off(found, (5, 180)) < 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1.4, 1.4), min_size=3, max_size=20), st.integers(1, 18))
def test_the_radius_holds_anyone_who_went_on_foot(speeds, minute):
    minute = min(minute, len(speeds) - 1)
    path = np.cumsum([0, *speeds]) * 60
    found = place(*(shot(seconds=60 * k, at=None if k == minute else north(path[k])) for k in (minute, 0, len(speeds))))
    assert off(found, north(path[minute])) <= found.radius_m


@pytest.mark.parametrize("seconds", [4000, -43_200])
def test_a_photo_hours_from_its_neighbour_or_with_only_a_date_stays_unplaced(seconds):
    assert place(shot(seconds=seconds), shot(at=north(0), seconds=min(seconds, 0))) is None


def test_a_track_places_by_the_given_offset():
    found = place(shot(seconds=7200 + 605), track=TRACK, offset_s=7200)
    assert (found.source, found.confident) == ("track", True)
    assert off(found, north(605)) < 1


def test_a_stated_zone_needs_no_offset():
    found = place(shot(taken=(NOON + timedelta(seconds=600)).astimezone(PARIS)), track=TRACK)
    assert found.confident
    assert off(found, north(600)) < 1


def test_a_track_is_only_a_guess_while_the_cameras_zone_is_unknown():
    found = trip(shot(seconds=600), track=TRACK)
    assert "time zone" in found.track_problem
    assert found.photos[0].placement.estimated
    assert not found.photos[0].acceptable


@pytest.mark.parametrize("offset_s", [7200, -19800, 3600 + 200])
def test_the_offset_is_worked_out_from_recognised_photos(offset_s):
    known = [shot(seen=north(metres), seconds=metres + offset_s) for metres in (300, 2000)]
    found = trip(shot(seconds=1200 + offset_s), *known, track=TRACK)
    assert found.clocks[0].basis == Basis.FITTED
    assert found.clocks[0].offset_s == pytest.approx(offset_s, abs=15)
    assert off(found.photos[1].placement, north(1200)) <= found.photos[1].placement.radius_m < 45


def test_a_wrong_offset_is_noticed():
    found = trip(shot(seconds=3000), shot(at=north(100), seconds=1900), track=TRACK, offset_s=0)
    assert "Check the clock offset" in found.track_problem
    assert not found.photos[1].acceptable


def test_a_gap_in_the_track_gives_no_confident_place():
    track = read_track(BytesIO(gpx([(0, north(0)), (3000, north(20_000))])))
    found = place(shot(seconds=1400), track=track, offset_s=0)
    assert found.estimated
    assert found.radius_m > 5000


def test_a_landmark_visited_twice_is_two_stops():
    hall, abbey = {"seen": north(0), "landmark": "Hall"}, {"seen": north(900), "landmark": "Abbey"}
    found = trip(
        shot(seconds=1, **hall),
        shot(seconds=5, at=north(20)),
        shot(seconds=900, **abbey),
        shot(seconds=1800, **hall),
        shot(**abbey),
        shot(),
    )
    stops = [(stop.landmark, stop.photos) for stop in stops_of(found)]
    assert stops == [("Hall", [0, 1]), ("Abbey", [2, 4]), ("Hall", [3]), ("", [5])]
    assert distance_m(route_of(found), [north(0), north(20), north(900), north(0)]).max() < 1


def test_the_route_leaves_out_where_the_track_began_and_ended():
    route = route_of(trip(shot(seconds=1000), shot(seconds=2000), track=TRACK, offset_s=0))
    assert len(route) > 50
    assert distance_m(route, north(1500)).max() < 501
