"""Results follow what they rest on: pins, clocks and the collection."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from geo.models import Album, AlbumPhoto
from search.common.geometry import distance_m
from search.formats.manifest import read_manifest
from search.jobs import enqueue
from search.models.jobs import REFRESH
from tests.geo.albums.test_api import UNKNOWN, Caller, where
from tests.pictures import picture
from tests.trips import WALK, north, timed


@pytest.fixture
def album(visitor, run_jobs):
    """Two photos, half a minute apart, by a camera that states no zone."""
    album = Caller(visitor)
    album.add(("a.jpg", timed(UNKNOWN, 7800)), ("b.jpg", timed(picture(3), 7830)))
    run_jobs()
    return album


def add_track(album):
    return album("post", "track/", {"track": SimpleUploadedFile("walk.gpx", WALK)}, "multipart").json()["controls"]


def really(album, time):
    return album("post", f"photos/{album.photos()['a.jpg']['id']}/clock/", {"really_taken": time})


def test_what_was_placed_from_a_pin_reopens_when_it_moves_and_returns_with_undo(album):
    album.decide("a.jpg", "place", latitude=55.7, longitude=13.19)
    album("post", "accept/")
    before = album.photos()
    album.decide("a.jpg", "place", latitude=55.72, longitude=13.19)
    moved = album.photos()["b.jpg"]
    assert (where(moved), moved["accepted"], moved["reopened"]) == ((55.72, 13.19), False, True)
    assert b"55,42" not in album.export("sidecars")
    album("post", "undo/")
    assert album.photos() == before


def test_undo_takes_back_a_change_of_clock_with_all_that_followed(album):
    add_track(album)
    album("patch", "", {"clock_offset": "+2"})
    before = album("post", "accept/").json()
    album("patch", "", {"clock_offset": "+1:30"})
    assert really(album, "2024-06-01T13:20:00").json()["controls"]["undo"] == "setting the clock"
    assert not any(photo["accepted"] for photo in album.photos().values())
    album("post", "undo/")
    after = album("post", "undo/").json()
    assert (after["photos"], after["controls"]) == (before["photos"], before["controls"])


def test_a_clock_is_set_by_when_a_photo_was_really_taken_and_nothing_is_matched_again(album, run_jobs):
    doubtful = add_track(album)
    assert (len(doubtful["track"]), doubtful["devices"][0]["clock_basis"]) == (361, "assumed")
    shared = album.viewer()("get").json()
    assert (shared["controls"], shared["route"]) == (None, [])
    reply = really(album, "2024-06-01T13:10:00").json()  # the track is an hour ahead of UTC
    assert distance_m(where(reply["photos"][1]), north(630)) < 1
    assert reply["photos"][1]["local_time"] == "2024-06-01T13:10:30+01:00"
    controls = reply["controls"]
    assert (reply["busy"], controls["acceptable"], controls["track"], controls["clock_offset"]) == (
        False,
        2,
        [],
        "+2:00",
    )
    assert [really(album, bad).status_code for bad in ("soon", "2024-06-01")] == [400, 400]
    assert really(album, None).json()["controls"]["devices"] == doubtful["devices"]


def test_an_album_with_no_title_is_named_by_place_and_date(album):
    assert album("patch", "", {"title": ""}).json()["name"] == "1 June 2024"
    assert album.decide("a.jpg", "place", latitude=55.7, longitude=13.19).json()["name"] == "Lund, 1 June 2024"
    assert album("patch", "", {"title": "Summer"}).json()["name"] == "Summer"


def test_an_album_is_worked_out_again_when_the_collection_changes(collection, curator, visitor, town, run_jobs):
    def publish(public):
        curator.patch(f"/api/v1/sources/{collection.pk}/", {"public": public})
        run_jobs()
        return album("get").json()

    album = Caller(visitor)
    publish(False)
    album.add(("hall.jpg", read_manifest(town / "queries.csv").rows[0].path.read_bytes()))
    run_jobs()
    before = album("get").json()
    assert (before["controls"]["collection_empty"], before["photos"][0]["placement"]) == (True, None)
    after = publish(True)
    assert (after["controls"]["collection_empty"], after["busy"]) == (False, False)
    assert (after["photos"][0]["placement"]["method"], after["photos"][0]["landmark"]) == (
        "recognised",
        "Amber Town Hall",
    )
    enqueue(REFRESH, title="Refresh")
    run_jobs()
    assert album("get").json()["version"] == after["version"]


def test_an_upgrade_keeps_the_results_and_decisions_of_an_album(album):
    add_track(album)
    accepted = {"position": [10.5, 20], "radius_m": 15, "method": "track", "doubt": ""}
    for name, seconds, decision in (("a.jpg", "00", None), ("b.jpg", "30", accepted)):
        stored = {"taken": f"2024-06-01T14:13:{seconds}+02:00"}
        AlbumPhoto.objects.filter(name=name).update(embedded=stored, metadata=stored, decision=decision)
    Album.objects.update(clock_offset_s=180)
    import_module("geo.migrations.0008_album_clocks").upgrade_albums(apps, None)
    photos = album.photos()
    assert distance_m(where(photos["a.jpg"]), north(600)) < 1
    assert (where(photos["b.jpg"]), photos["b.jpg"]["accepted"]) == ((10.5, 20), True)
    album("patch", "", {"clock_offset": "+2"})
    assert album.photos()["b.jpg"]["reopened"]
