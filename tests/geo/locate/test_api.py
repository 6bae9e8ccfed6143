import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from geo.locate.answer import ADVICE, EXPLANATIONS, Reason
from geo.models import Query
from search.collection import set_public
from search.common.geometry import distance_m
from search.formats.decode import MAX_BYTES
from search.models import Photo

LOCATE = "/api/v1/locate/"


@pytest.fixture
def ask(town):
    def post(client, url=LOCATE, data=None, **fields):
        data = (town / "queries/query-1.jpg").read_bytes() if data is None else data
        return client.post(url, {"photo": SimpleUploadedFile("mine.jpg", data), **fields})

    return post


@pytest.fixture
def truth(town):
    row = next(csv.DictReader((town / "queries.csv").read_text().splitlines()))
    return float(row["latitude"]), float(row["longitude"])


def test_a_plain_client_locates_a_photo_and_nothing_is_kept(collection, ask, truth, home):
    files = set(home.rglob("*"))
    response = ask(APIClient(enforce_csrf_checks=True), top=3)
    answer = response.json()
    assert (answer["file"], answer["status"], len(answer["similar"])) == ("mine.jpg", "located", 3)
    assert distance_m(truth, (answer["location"]["latitude"], answer["location"]["longitude"])) < 50
    assert answer["similar"][0]["name"].startswith("amber-town-hall")
    assert not response.cookies
    assert not Query.objects.exists()
    assert set(home.rglob("*")) == files


def test_originals_are_offered_to_curators_only(collection, ask, visitor, curator):
    assert ask(visitor).json()["similar"][0]["original_url"] is None
    assert curator.get(ask(curator).json()["similar"][0]["original_url"]).status_code == 200


def test_private_photos_answer_a_curator_but_not_a_visitor(collection, ask, visitor, curator):
    set_public(collection, False)
    answer = ask(visitor).json()
    assert (answer["status"], answer["similar"], answer["best_guess"], answer["title"]) == ("unknown", [], None, None)
    assert ask(curator).json()["status"] == "located"


def test_a_hint_narrows_the_search(collection, ask, visitor, truth):
    around_the_world = {"hint_latitude": truth[0], "hint_longitude": truth[1] - 360, "hint_radius_m": 200}
    assert ask(visitor, **around_the_world).json()["status"] == "located"
    answer = ask(visitor, hint_latitude=51.4779, hint_longitude=0, hint_radius_m=200).json()
    assert (answer["status"], answer["location"]) == ("unknown", None)


def test_a_box_of_sky_places_nothing(collection, ask, visitor):
    assert ask(visitor, box="0,0,40,20").json()["status"] == "unknown"


def test_fields_left_blank_count_as_absent(collection, ask, visitor):
    assert ask(visitor, box="", top="", hint_latitude="").json()["status"] == "located"


def test_an_unknown_answer_says_why_and_what_to_try(ask, visitor):
    answer = ask(visitor).json()
    assert answer["reason"] == Reason.EMPTY_COLLECTION
    assert "no photos" in answer["explanation"]
    assert "add geotagged photos" in answer["advice"]


def test_every_reason_has_its_sentences():
    assert set(EXPLANATIONS) == set(ADVICE) == set(Reason)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"data": b""}, "empty"),
        ({"data": b"some notes"}, "not a JPEG"),
        ({"box": "1,2,3"}, "four numbers"),
        ({"box": "9000,9000,9100,9100"}, "outside the photo"),
        ({"top": 0}, "top:"),
        ({"top": "many"}, "top:"),
        ({"hint_latitude": 5}, "The area to search needs"),
        ({"hint_latitude": 95, "hint_longitude": 0, "hint_radius_m": 5}, "hint_latitude:"),
        ({"hint_latitude": 5, "hint_longitude": "nan", "hint_radius_m": 5}, "hint_longitude:"),
    ],
)
def test_bad_input_is_an_error_with_its_cause(ask, visitor, fields, cause):
    response = ask(visitor, **fields)
    assert (response.status_code, response.json()["status"], response.json()["file"]) == (400, "error", "mine.jpg")
    assert cause in response.json()["error"]


@pytest.mark.parametrize(
    ("request_options", "cause"),
    [
        ({"data": {"top": 3}}, "photo: No file"),
        ({"data": {"photo": "a.jpg"}}, "photo: The submitted data was not a file"),
        ({"data": {"photo": "a.jpg"}, "format": "json"}, "multipart"),
        ({"data": {"photo": [SimpleUploadedFile("a.jpg", b"a")] * 101}}, "at most 100 files"),
    ],
)
def test_a_malformed_request_is_an_error_with_its_cause(visitor, request_options, cause):
    response = visitor.post(LOCATE, **request_options)
    assert (response.status_code, response.json()["status"]) == (400, "error")
    assert cause in response.json()["error"]


@pytest.mark.parametrize("length", [MAX_BYTES + 10**6, 10 * MAX_BYTES])
def test_an_oversize_upload_is_refused_from_its_header(visitor, length):
    response = visitor.post(LOCATE, {}, CONTENT_LENGTH=str(length))
    assert (response.status_code, response.json()["status"]) == (413, "error")
    assert "MB" in response.json()["error"]


def test_evidence_gives_matches_as_fractions_of_each_photo(collection, ask, visitor):
    best = ask(visitor).json()["similar"][0]
    evidence = ask(visitor, f"/api/v1/photos/{best['id']}/evidence/").json()
    assert len(evidence["tentative"]) == len(evidence["inlier"]) >= sum(evidence["inlier"]) > 20
    assert all(0 <= value <= 1 for match in evidence["tentative"] for value in match)


def test_a_private_photo_gives_a_visitor_no_evidence(collection, ask, visitor):
    set_public(collection, False)
    assert ask(visitor, f"/api/v1/photos/{Photo.objects.first().pk}/evidence/").status_code == 404
