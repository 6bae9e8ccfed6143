import numpy as np
import pytest

from geo.models import AlbumMeaning, Itinerary
from geo.trips.proposing import Sighting, spells


@pytest.fixture
def album(small_world, curator, town, run_jobs):
    made = curator.post("/api/v1/albums/").json()
    curator.credentials(HTTP_X_ALBUM_KEY=made["key"])
    with (town / "queries/query-1.jpg").open("rb") as photo:
        curator.post(f"/api/v1/albums/{made['id']}/photos/", {"files": photo})
    run_jobs()
    return f"/api/v1/albums/{made['id']}/"


def test_photos_close_in_time_are_pooled_but_no_spell_runs_on_for_hours():
    minutes = [0, 5, 20, 200, *range(300, 420, 20), np.nan, np.nan]
    assert [len(spell) for spell in spells([Sighting(60 * at, np.ones(2)) for at in minutes])] == [3, 1, 5, 1, 1, 1]


def test_a_stated_country_narrows_the_stops_and_what_is_checked(album, small_world, curator, run_jobs):
    curator.post(f"{album}itinerary/", {"id": small_world["Portugal"].pk})
    assert curator.post(f"{album}itinerary/check/").status_code == 400  # the old stops are not checked meanwhile
    run_jobs()
    stops = curator.get(f"{album}itinerary/").json()["stops"]
    assert all(stop["name"].endswith("Portugal") for stop in stops)
    assert [stop["name"] for stop in stops if stop["stated"]] == ["Portugal"]
    assert curator.post(f"{album}itinerary/check/").json()["check"]["places"] == ["Belém Tower"]


def test_a_stop_that_was_taken_off_is_not_proposed_again(album, small_world, curator, run_jobs):
    Itinerary.objects.update(proposed=[[small_world[name].pk, 1] for name in ("Lisbon", "Sampleton")])
    for name in ("Lisbon", "Sampleton"):
        curator.delete(f"{album}itinerary/{small_world[name].pk}/")
    run_jobs()
    assert curator.get(f"{album}itinerary/").json().items() >= {"stops": [], "checkable": False}.items()


def test_checking_the_stops_places_the_album_again(album, small_world, curator, run_jobs):
    assert curator.get(album).json()["photos"][0]["placement"] is None  # a guess is no position
    curator.post(f"{album}itinerary/", {"id": small_world["Sampleton"].pk})
    run_jobs()
    assert curator.post(f"{album}itinerary/check/").status_code == 202
    run_jobs()
    assert curator.get(album).json()["photos"][0]["placement"]["method"] == "recognised"
    curator.delete(album)
    assert not Itinerary.objects.exists()
    assert not AlbumMeaning.objects.exists()
