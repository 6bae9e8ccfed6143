from dataclasses import replace
from datetime import datetime, timedelta, timezone
from io import BytesIO

import numpy as np
import pytest

from geo.albums.by_track import Basis
from geo.albums.clocks import Correction, Given
from geo.albums.placing import place_album
from geo.albums.shots import Method, placed_at, shot_from
from search.common.geometry import Position
from search.formats.metadata import Metadata
from search.formats.timing import Timing
from search.formats.tracks import read_track
from tests.geo.albums.outings import tally
from tests.geo.albums.test_placing import off, shot, trip
from tests.trips import NOON, gpx, north

HOUR = 3600
LUND = (55.7, 13.19)  # two hours ahead of UTC in June


def along(seconds):
    return north(seconds, of=LUND)


def track_of(points):
    return read_track(BytesIO(gpx(points)))


DAY = track_of((seconds, along(seconds)) for seconds in range(-3 * HOUR, 4 * HOUR, 10))


def by(make, seconds, *, zone=2, states=True, error_s=0, takeout=False, gps_age_s=None, **more):
    """A photo that was really taken `seconds` after noon UTC."""
    utc = NOON + timedelta(seconds=seconds)
    reading = (utc + timedelta(seconds=error_s)).astimezone(timezone(timedelta(hours=zone)))
    timing = Timing(
        reading=reading if states else reading.replace(tzinfo=None),
        utc=utc if takeout else None,
        gps_time=None if gps_age_s is None else utc - timedelta(seconds=gps_age_s),
        make=make,
    )
    return shot(timing=timing, **more)


def places(*shots, track=DAY, **options):
    return [photo.placement for photo in sorted(trip(*shots, track=track, **options).photos, key=lambda p: p.id)]


def assert_right(found, seconds, within_m=1):
    assert [each.confident for each in found] == [True] * len(seconds)
    assert all(off(each, along(at)) <= min(within_m, each.radius_m) for each, at in zip(found, seconds, strict=True))


def test_confident_results_are_right_and_most_are_confident():
    counts = tally(range(1000, 1120))
    assert counts["outside"] < 0.005 * counts["confident"]
    assert counts["placed"] >= 0.9 * counts["placeable"] > 3000


@pytest.mark.parametrize("gps", [True, False])
def test_a_camera_that_states_its_zone_and_runs_slow_is_set_by_the_phones_photos(gps):
    phone = [by("Apple", at, at=along(at) if gps else None) for at in (0, 60, 120)]
    camera = [by("Canon", at, error_s=-2 * HOUR, links={1: 80} if at == 70 else {}) for at in (10, 70, 900, 2000)]
    assert_right(places(*phone, *camera), (0, 60, 120, 10, 70, 900, 2000), within_m=15)


def test_of_two_cameras_whose_matches_contradict_their_clocks_neither_is_believed():
    found = trip(by("Canon", 0, links={2: 80}), by("Canon", 900), by("Sony", 10, error_s=HOUR), track=DAY)
    assert not any(photo.acceptable for photo in found.photos)
    assert len(found.clock_problems) == 2


def test_two_bodies_of_one_model_have_their_own_clocks():
    shots = [
        by("Canon", at, error_s=error_s, at=along(at) if at < 99 else None) for at, error_s in ((0, 0), (50, HOUR))
    ]
    shots += [by("Canon", 700), by("Canon", 800, error_s=HOUR)]
    shots = [replace(each, timing=replace(each.timing, serial=str(k % 2))) for k, each in enumerate(shots)]
    assert_right(places(*shots), (0, 50, 700, 800))


@pytest.mark.parametrize(
    "told", [{"zone": 0}, {"states": False, "takeout": True, "error_s": 77}, {"states": False, "gps_age_s": 4}]
)
def test_a_time_that_is_known_needs_no_offset_and_is_not_moved_by_another_zone(told):
    assert_right(places(by("Canon", 0, **told), by("Canon", 500, **told)), (0, 500))
    assert_right(places(by("Canon", 0, **told), by("Apple", 500)), (0, 500))


def test_one_true_time_sets_the_clock_for_the_devices_other_photos():
    camera = {"states": False, "zone": -5, "error_s": 200}
    assert_right(places(by("Canon", 0, takeout=True, **camera), by("Canon", 500, **camera)), (0, 500))


def test_a_phones_stale_fix_does_not_move_its_clock():
    assert_right(places(by("Apple", 0, gps_age_s=900), by("Apple", 500)), (0, 500))


def test_a_camera_on_home_time_is_not_given_the_phones_zone():
    camera, phone = places(by("Canon", 0, zone=1, states=False), by("Apple", 500, at=along(500)))
    assert "time zone" in camera.doubt
    assert phone.confident


def test_the_zone_of_the_place_is_the_guess_and_leaves_a_doubt():
    (found,) = places(by("Canon", 600, states=False))
    assert off(found, along(600)) < 1
    assert not found.confident


def test_the_offset_is_counted_from_utc_even_for_photos_that_state_a_zone():
    assert_right(places(by("Canon", 600), offset_s=2 * HOUR), [600])
    assert_right(places(by("Canon", 600, error_s=-2 * HOUR), offset_s=0), [600])


def test_the_offset_leaves_alone_a_phone_that_knows_the_time():
    shots = by("Canon", 0, zone=-4, states=False), by("Apple", 50), by("Google", 99, states=False, takeout=True)
    assert_right(places(*shots, offset_s=-4 * HOUR), (0, 50, 99))


def test_a_time_given_before_any_place_was_known_is_local_time_there():
    shots = {0: by("Canon", 600, error_s=-(10**8))}
    said = Correction(shots[0].taken, datetime(2024, 6, 1, 14, 10))
    given = Given(corrections={place_album(shots).clocks[0].device.key: said})
    assert_right([place_album(shots, DAY, given).photos[0].placement], [600])


@pytest.mark.parametrize(
    "way", [lambda at: abs(at - 1000), lambda at: min(at, 0) + max(at - 1500, 0)], ids=["passed twice", "a long rest"]
)
def test_a_place_that_fits_several_times_sets_no_clock_with_confidence(way):
    track = track_of((at, along(way(at))) for at in range(-HOUR, 2 * HOUR, 10))
    camera = {"states": False, "error_s": 9876}
    found = trip(by("Canon", 300, at=along(way(300)), **camera), by("Canon", 4000, **camera), track=track)
    assert not found.photos[1].acceptable
    assert "clock" in found.track_problem


def test_a_photo_at_the_hotel_before_the_track_began_does_not_move_the_clock():
    for make in ("Apple", "Canon"):
        found = places(by(make, -4 * HOUR, at=along(-3 * HOUR)), by(make, 0))[1]
        assert off(found, along(0)) < 1 or not found.confident


def test_photos_after_a_clock_was_changed_are_not_placed_by_the_old_one():
    early = [by("Canon", at, at=along(at)) for at in (0, 300, 600)]
    late = [by("Canon", 4000, error_s=HOUR), by("Canon", 5000, error_s=HOUR, at=along(5000))]
    found = places(by("Canon", 100), *early, *late)
    assert (found[0].confident, found[4].confident) == (True, False)


def test_a_track_position_that_the_photos_own_matches_contradict_is_in_doubt():
    found = places(by("Apple", 0, links={1: 80}), by("Apple", 2500, at=along(2500)), offset_s=2 * HOUR)[0]
    assert "matches" in found.doubt


def test_a_neighbour_from_another_device_counts_only_if_they_are_seen_together():
    phone = by("Apple", 0, at=along(0)), by("Apple", 1500, at=along(1500))
    assert places(by("Canon", 30), *phone, track=None)[0] is None
    found = places(by("Canon", 30), *phone, by("Canon", 1505, links={2: 80}), track=None)[0]
    assert (found.method, found.confident) == (Method.TIME, True)


def test_without_a_track_matches_put_two_devices_in_order():
    phone = by("Apple", 0, at=along(0)), by("Apple", 1500, at=along(1500))
    camera = [by("Canon", at, zone=-7, states=False, links=links) for at, links in ((20, {0: 80}), (700, {}))]
    found = trip(*phone, *camera)
    assert [photo.id for photo in found.photos] == [0, 2, 3, 1]
    assert [(clock.basis, clock.offset_s) for clock in found.clocks] == [(Basis.FITTED, -25200), (Basis.ZONE, 7200)]
    assert found.local_time(found.photos[2]).isoformat() == "2024-06-01T14:11:40+02:00"


@pytest.mark.parametrize("stray", [[300], [300, 310, 320], [0]])
def test_fixes_far_off_a_walk_are_passed_over(stray):
    track = track_of((at, along(at + 2000 * (at in stray))) for at in range(0, 900, 10))
    found = places(by("Apple", stray[0]), track=track)[0]
    assert found.confident
    assert off(found, along(stray[0])) <= 10.1


def test_a_photo_soon_after_a_track_stops_at_speed_is_not_confident():
    track = track_of([*((at, along(30 * at)) for at in range(100)), (9 * HOUR, along(3000))])
    assert not places(by("Apple", 160), track=track)[0].confident


@pytest.mark.parametrize(
    ("fix", "track", "method", "accepted", "confident"),
    [
        (Position(48.86, 2.35), DAY, Method.TRACK, False, True),
        (along(10), DAY, Method.CAMERA, True, True),
        (along(900), DAY, Method.CAMERA, False, False),  # a drone, or an old fix
        (along(10), None, Method.CAMERA, False, False),
    ],
)
def test_a_void_fix_counts_only_where_something_bears_it_out(fix, track, method, accepted, confident):
    said = Metadata(position=fix, position_source="camera", position_void=True, timing=by("DJI", 0).timing)
    (photo,) = trip(shot_from(said, name="a"), track=track).photos
    assert (photo.placement.method, photo.accepted, photo.placement.confident) == (method, accepted, confident)


def test_a_stated_error_is_the_radius_and_passes_to_neighbours():
    said = Metadata(position=along(0), position_source="camera", position_error_m=3000, timing=by("Apple", 0).timing)
    vague, neighbour = places(shot_from(said, name="a"), by("Apple", 20), track=None)
    assert (vague.radius_m, neighbour.radius_m >= 3000) == (3000, True)


def test_an_accepted_track_position_reopens_when_the_clock_is_fitted_anew():
    camera = by("Canon", 900, error_s=-HOUR)
    accepted = replace(camera, chosen=places(camera)[0])
    assert trip(accepted, track=DAY).photos[0].accepted
    pinned = by("Canon", 0, error_s=-HOUR, chosen=placed_at(along(0), 15, Method.HAND))
    photo = trip(accepted, pinned, track=DAY).photos[1]
    assert (photo.accepted, photo.reopened) == (False, True)
    assert off(photo.placement, along(900)) < 1


def test_a_track_of_one_fix_a_minute_loses_none_at_its_turns():
    rng = np.random.default_rng(3)
    metres = rng.uniform(-80, 80, 200).cumsum()
    track = track_of((60 * k, along(at)) for k, at in enumerate(metres))
    assert_right(places(*(by("Apple", 60 * k) for k in range(200)), track=track), metres)
