import pytest

from geo.commons.choosing import Offer, varied
from geo.commons.sights import SOURCE_NAME, fetch_photos
from geo.models import AtlasPlace
from search.common.geometry import Position
from search.models import Job, Photo, Source
from tests.pictures import write_picture
from tests.stand_in.server import Reply


@pytest.fixture
def tower(db):
    return AtlasPlace.objects.create(
        key="tower", kind="sight", name="Red Tower", latitude=50, longitude=8, radius_m=1000, fame=20
    )


@pytest.fixture
def add_file(services, tmp_path):
    def add(name, latitude=50.0, longitude=8.0, **details):
        photo = write_picture(tmp_path / f"{name}.jpg", seed=len(services.commons.pages))
        facts = {"LicenseShortName": "CC0", "Artist": "Ann"}
        return services.commons.add(f"File:{name}.jpg", latitude, longitude, photo=photo, extmetadata=facts, **details)

    return add


@pytest.fixture
def fetch(run_jobs):
    def fetch(sight, share):
        job = fetch_photos({sight.pk: share}, title="Check")
        run_jobs()
        return Job.objects.get(pk=job.pk)

    return fetch


def positions():
    return {photo.title: photo.position for photo in Photo.objects.all()}


def test_a_series_from_one_spot_gives_way_to_other_views():
    here, there = Position(50, 8), Position(50.001, 8)
    titles = [(f"Red Tower in May {n}", here) for n in range(3)]
    titles += [("Map of the Red Tower", None), ("A bus stop", there), ("Red Tower at night", there)]
    titles += [("Red Tower interior", None)]
    offers = [Offer(number, f"File:{title}.jpg", at, 0) for number, (title, at) in enumerate(titles)]
    order = [offer.page_id for offer in varied(offers, "Red Tower")]
    assert (order[:3], order[-1]) == ([0, 5, 6], 3)


def test_the_chosen_photo_and_the_category_come_first_and_a_second_fetch_adds_more(tower, add_file, fetch):
    AtlasPlace.objects.update(image="Chosen.jpg", commons_category="Red Tower")
    add_file("Passing tram"), add_file("Far off", 50.1), add_file("Chosen", None, None)
    add_file("Across the river", 50.01, category="Red Tower")
    assert fetch(tower, 2).counts == {"added": 2}
    assert positions() == {"Chosen": (50, 8), "Across the river": (50.01, 8)}
    assert fetch(tower, 2).counts == {"added": 1}
    assert list(Source.objects.values_list("name", "public")) == [(SOURCE_NAME, True)]
    assert set(Photo.objects.values_list("author", "licence")) == {("Ann", "CC0")}


def test_a_mountain_lends_its_position_to_no_photo(tower, add_file, fetch):
    AtlasPlace.objects.update(radius_m=10_000, image="Chosen.jpg")
    add_file("Chosen", None, None), add_file("Path", 50.01)
    fetch(tower, 5)
    assert positions() == {"Path": (50.01, 8)}


def test_a_refused_file_gives_way_to_the_next(tower, add_file, fetch):
    add_file("Red Tower", scalable=False), add_file("Gate")
    assert fetch(tower, 1).state == "done"
    assert list(positions()) == ["Gate"]


def test_when_commons_fails_the_job_says_so_and_can_be_run_again(tower, add_file, fetch, services):
    add_file("Gate")
    services.scripted["commons"].append(Reply(500))
    assert "Wikimedia Commons is failing" in fetch(tower, 1).error
    assert fetch(tower, 1).counts == {"added": 1}
