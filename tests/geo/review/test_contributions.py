from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from rest_framework.test import APIClient

from geo.models import Contribution, Query
from geo.review import contributions
from search.collection import set_public
from search.models import Photo, Source
from tests.pictures import write_picture


@pytest.fixture
def offer(collection, visitor, town):
    def offer(path=town / "queries/query-5.jpg", **fields):
        photo = SimpleUploadedFile("mine.jpg", path.read_bytes())
        return visitor.post("/api/v1/contributions/", {"photo": photo, "consent": True, "author": "A. N."} | fields)

    return offer


def kept(home):
    return [path for folder in ("contributions", "sources") for path in (home / folder).rglob("*") if path.is_file()]


def test_a_photo_stays_out_until_it_is_accepted(
    offer, desk, refresh, ask, curator, django_capture_on_commit_callbacks, home
):
    assert offer().status_code == 201
    refresh()
    assert not Photo.objects.filter(name="mine.jpg").exists()
    (item,) = desk.items("contribution")
    assert item["matches"][0]["photo"]["title"] == "Juniper Theatre"
    decision = desk.decide(f"queue/{item['id']}/accept")
    refresh()
    photo = Photo.objects.get(name="mine.jpg")
    assert (photo.position_source, photo.author, photo.licence, photo.public) == (
        "estimate",
        "A. N.",
        "CC BY 4.0",
        False,
    )
    assert ask(5, curator)["similar"][0]["id"] == photo.pk
    with django_capture_on_commit_callbacks(execute=True):
        desk.undo(decision)
    assert (Photo.objects.filter(name="mine.jpg").count(), len(kept(home))) == (0, 2)
    desk.decide(f"queue/{item['id']}/fix", position={"latitude": 1, "longitude": 2})
    assert Photo.objects.get(name="mine.jpg").position == (1, 2)
    assert curator.delete(f"/api/v1/photos/{Photo.objects.get(name='mine.jpg').pk}/").status_code == 204
    refresh()
    assert kept(home) == []


def test_a_photos_own_position_is_kept_as_the_cameras(offer, desk, tmp_path):
    offer(write_picture(tmp_path / "a.jpg", 1, gps=(3, 4)))
    (item,) = desk.items("contribution")
    assert item["proposed_place"]["position_source"] == "camera"
    desk.decide(f"queue/{item['id']}/accept")
    photo = Photo.objects.get(name="mine.jpg")
    assert (photo.position, photo.position_source) == ((3, 4), "camera")


def test_nothing_is_kept_without_consent_or_of_a_broken_file(offer, town, home):
    assert [offer(consent=False).status_code, offer(town / "queries.csv").status_code] == [400, 400]
    assert (Contribution.objects.count(), kept(home)) == (0, [])


def test_the_same_photo_twice_and_a_full_queue_are_refused(offer, town, monkeypatch):
    assert [offer().status_code, offer().status_code] == [201, 409]
    monkeypatch.setattr(contributions, "MOST_WAITING", 1)
    assert offer(town / "queries/query-1.jpg").status_code == 409


def test_a_file_that_the_collection_has_is_not_added_again(offer, desk, town):
    offer(town / "reference/juniper-theatre-1.jpg")
    assert desk.post(f"queue/{desk.items('contribution')[0]['id']}/accept").status_code == 409


def test_a_declined_photo_is_erased_in_time(offer, desk, refresh, home):
    offer()
    decision = desk.decide(f"queue/{desk.items('contribution')[0]['id']}/reject")
    Contribution.objects.update(decided_at=timezone.now() - timedelta(days=31))
    refresh()
    assert (kept(home), desk.post(f"decisions/{decision['id']}/undo").status_code) == ([], 409)


def test_only_its_own_visitor_offers_or_withdraws_a_searchs_photo(desk, visitor, town, home):
    with (town / "queries/query-5.jpg").open("rb") as file:
        url = visitor.post("/", {"photo": file}).json()["url"]
    assert APIClient().post(f"{url}contribute/", {"consent": "on"}).status_code == 404
    assert "only with your consent" in visitor.post(f"{url}contribute/", follow=True).text
    assert "waiting for a curator" in visitor.post(f"{url}contribute/", {"consent": "on"}, follow=True).text
    assert APIClient().post(f"{url}withdraw/").status_code == 404
    assert len(desk.items("contribution")) == 1
    visitor.post(f"{url}withdraw/")
    assert (desk.items("contribution"), kept(home)) == ([], [])


@pytest.mark.parametrize("end", ["deleted", "expired"])
def test_an_offer_can_be_withdrawn_after_its_search_has_gone(desk, visitor, town, home, end):
    with (town / "queries/query-5.jpg").open("rb") as file:
        url = visitor.post("/", {"photo": file}).json()["url"]
    for _ in range(2):
        assert "offered already" not in visitor.post(f"{url}contribute/", {"consent": "on"}, follow=True).text
    if end == "deleted":
        assert "still waits for a curator" in visitor.post(f"{url}delete/", follow=True).text
    Query.objects.update(expires=timezone.now())
    address = f"/offers/{Contribution.objects.get().pk}/withdraw/"
    assert (address in visitor.get("/").text, address in APIClient().get("/").text) == (True, False)
    assert APIClient().post(address).status_code == 404
    for _ in range(2):
        page = visitor.post(address, follow=True).text
        assert ("has been withdrawn" in page, address in page) == (True, False)
    assert (desk.items("contribution"), kept(home)) == ([], [])


def test_the_queue_says_that_an_accepted_photo_is_private_and_does_not_nag(offer, desk, photo):
    def says(query=""):
        return "because that source is private" in desk.client.get(f"/review/{query}").text

    offer()
    assert not says("?kind=contribution")
    desk.decide(f"queue/{desk.items('contribution')[0]['id']}/accept")
    assert says()
    desk.decide("photos/tag", photo_ids=[photo("heron-library-1").pk], add=["dome"])
    assert (says(), says("?kind=contribution")) == (False, True)
    set_public(Source.objects.get(kind="contributed"), True)
    assert not says("?kind=contribution")
