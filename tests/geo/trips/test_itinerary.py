import json
from pathlib import Path

import numpy as np
import pytest

from geo.models import AlbumMeaning, Itinerary
from geo.trips.proposing import Sighting, spells
from tests.pictures import write_picture
from tests.stand_in.fixtures import stock
from tests.trips import timed
from tests.worlds import give_small_world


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


def test_the_command_checks_an_albums_stops_and_places_it_again(built_world_model, services, cli, town, tmp_path):
    cli.env |= services.environment | {"VISEARCH_WORKERS": "1"}
    stock(services, town)
    give_small_world(cli, town)
    placed = write_picture(tmp_path / "placed.jpg", 1, gps=(48, 2))
    assert cli("locate", "--album", "--check", placed).returncode == 0
    assert not services.asked  # a photo that has its position tells Wikimedia nothing

    for number in (1, 2):
        (tmp_path / f"{number}.jpg").write_bytes(timed((town / f"queries/query-{number}.jpg").read_bytes(), number))
    (tmp_path / "broken.jpg").write_bytes(b"no photo")
    checked = cli("locate", "--album", "--check", "--format", "jsonl", tmp_path)
    assert "The trip seems to have stopped at: Sampleton, England." in checked.stderr
    assert "Belém" not in checked.stderr
    rows = {Path(row["file"]).name: row for row in map(json.loads, checked.stdout.splitlines())}
    assert (rows["1.jpg"]["method"], rows["placed.jpg"]["estimated"]) == ("recognised", False)
