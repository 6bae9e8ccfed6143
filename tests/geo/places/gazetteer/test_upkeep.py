import numpy as np
import pytest
from django.utils import timezone

from geo.models import Coverage, Place
from geo.places.gazetteer.tasks import fill_in_background, fill_now, problems
from geo.places.web.client import ServiceError
from search.models import Photo, PhotoFile, Revision, Source
from tests.stand_in.server import Reply

pytestmark = pytest.mark.django_db


def add_photo(latitude=48.8534, longitude=2.3488, kind=Source.Kind.FOLDER):
    photo = Photo.objects.create(name="a.jpg", width=1, height=1, latitude=latitude, longitude=longitude)
    PhotoFile.objects.create(source=Source.objects.create(name="a", kind=kind), photo=photo, path="/a.jpg")
    Revision.bump()


def test_articles_and_extracts_arrive_for_the_collections_area_only(services):
    services.wikipedia.add("Old Mill", 48.86, 2.35, type="landmark", extract="A mill.\nIt is old.")
    services.wikipedia.add("Far Mill", 50.0, 2.35)
    add_photo()
    fill_now()
    assert list(Place.objects.values_list("title", "kind", "extract")) == [
        ("Old Mill", "landmark", "A mill. It is old.")
    ]
    services.asked.clear()
    fill_now()
    assert services.asked == []


def test_a_full_box_is_split_until_every_article_is_found(services):
    for number, (north, east) in enumerate(np.random.default_rng(1).uniform(0, 0.1, (620, 2))):
        services.wikipedia.add(f"Mill {number}", 48.8 + north, 2.3 + east, extract="A mill.")
    services.wikipedia.ceilings["extracts"] = 15
    add_photo()
    fill_now()
    assert Place.objects.filter(extract="A mill.").count() == 620


def test_requests_do_not_depend_on_where_in_the_square_a_photo_is(services, settings, tmp_path):
    settings.VISEARCH_GEONAMES_USER = "someone"
    services.wikipedia.add("North Mill", 48.89, 2.39)
    services.wikipedia.add("South Mill", 48.81, 2.31)
    sent = []
    for position in [(48.8001, 2.3001), (48.8899, 2.3899)]:
        settings.VISEARCH_HOME = tmp_path / str(position)
        for model in (Photo, Coverage, Place):
            model.objects.all().delete()
        add_photo(*position)
        fill_now()
        sent.append(services.asked[:])
        services.asked.clear()
    assert len(sent[0]) == 3
    assert sent[0] == sent[1]


def test_the_sample_is_never_looked_up(services):
    add_photo(kind=Source.Kind.SAMPLE)
    fill_now()
    assert services.asked == []


def test_a_square_on_longitude_180_is_searched_on_both_sides(services):
    services.wikipedia.add("Date Line Stone", -16.85, -179.995)
    add_photo(-16.85, 179.99)
    fill_now()
    assert Place.objects.get().title == "Date Line Stone"


def test_geonames_is_asked_once_there_is_an_account(services, settings):
    services.geonames.append({"geonameId": 5, "name": "Mill", "lat": "48.86", "lng": 2.35, "fcl": "S", "fcode": "ML"})
    add_photo()
    fill_now()
    assert services.asked_of("geonames") == []
    settings.VISEARCH_GEONAMES_USER = "someone"
    fill_now()
    assert list(Place.objects.values_list("title", "geonames_id", "kind")) == [("Mill", 5, "S.ML")]


def test_a_refusal_by_geonames_is_reported_and_wikipedia_carries_on(services, settings):
    settings.VISEARCH_GEONAMES_USER = "someone"
    services.scripted["geonames"].append(Reply(401, {"status": {"message": "account not enabled", "value": 10}}))
    services.wikipedia.add("Old Mill", 48.86, 2.35, extract="A mill.")
    add_photo()
    with pytest.raises(ServiceError, match="account not enabled"):
        fill_now()
    assert Place.objects.get().extract == "A mill."


@pytest.mark.parametrize(("setting", "value"), [("VISEARCH_OFFLINE", True), ("VISEARCH_AUTO_GAZETTEER", False)])
def test_background_filling_can_be_switched_off(settings, setting, value):
    setattr(settings, setting, value)
    assert fill_in_background() is None


@pytest.mark.django_db(transaction=True)
def test_in_the_background_a_failing_service_is_left_alone_for_a_while_then_tried_again(services):
    services.wikipedia.add("Old Mill", 48.86, 2.35)
    services.scripted["wikipedia"].append(Reply(500))
    add_photo()
    add_photo(10, 10)
    for _ in range(2):
        fill_in_background().join()
    assert len(services.asked) == 1
    assert "HTTP 500" in problems()[0]
    Coverage.objects.update(retry_at=timezone.now())
    fill_in_background().join()
    assert (Place.objects.get().title, problems()) == ("Old Mill", [])


@pytest.mark.django_db(transaction=True)
def test_in_the_background_filling_goes_on_as_soon_as_the_allowance_is_free(services, settings, monkeypatch):
    settings.VISEARCH_CONTACT = ""  # four requests in each window
    monkeypatch.setattr("geo.places.web.allowance.WINDOW_S", 1)
    for latitude in range(6):
        add_photo(latitude, 10)
    fill_in_background().join()
    assert len(services.asked) == 6
    assert not Coverage.objects.filter(done=False).exists()
