from base64 import b64decode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from search.engine.previews import preview_path
from search.formats.decode import decode
from search.lab.matchers import MATCHERS
from search.models import Edge, Photo

COMPARE, OFFERED = "/api/v1/compare/", "/api/v1/compare/photos/"


@pytest.fixture
def edge(collection):
    return Edge.objects.order_by("-inliers").first()


def test_each_matcher_matches_two_views_in_the_collection(curator, edge):
    replies = [
        curator.post(COMPARE, {"first_id": edge.a_id, "second_id": edge.b_id, "matcher": name}, format="json").json()
        for name in MATCHERS
    ]

    assert all(reply["agreement"] == "strong" and len(reply["inlier"]) == len(reply["tentative"]) for reply in replies)
    assert len({len(reply["tentative"]) for reply in replies}) == 3  # mutual neighbours, ratio test, spectral
    assert replies[0]["first"]["picture"] is None


def test_an_upload_is_compared_and_shown_but_not_kept(curator, edge, home):
    upload = SimpleUploadedFile("a.jpg", preview_path(edge.a_id).read_bytes())
    before = set(home.rglob("*.jpg")), Photo.objects.count()

    reply = curator.post(COMPARE, {"first": upload, "second_id": edge.b_id, "pictures": True}).json()

    assert reply["agreement"] == "strong"
    assert decode(b64decode(reply["first"]["picture"].removeprefix("data:image/jpeg;base64,"))).width == 640
    assert (set(home.rglob("*.jpg")), Photo.objects.count()) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"second_id": ""}, "either a file as `second`"),
        ({"second": b"text"}, "either a file as `second`"),
        ({"second_id": "", "second": b"text"}, "The second photo cannot be read"),
        ({"second_id": 10**30}, "is not in the collection"),
        ({"matcher": "best"}, "not a valid choice"),
        ({"detector": "best"}, "not a valid choice"),
    ],
)
def test_a_bad_request_is_told_its_cause(curator, edge, change, cause):
    body = {"first_id": edge.a_id, "second_id": edge.b_id} | change
    body = {name: SimpleUploadedFile("a.jpg", each) if isinstance(each, bytes) else each for name, each in body.items()}

    response = curator.post(COMPARE, body)

    assert response.status_code == 400
    assert cause in response.text


def test_a_lost_preview_is_a_clear_error(curator, edge):
    preview_path(edge.a_id).unlink()
    response = curator.post(COMPARE, {"first_id": edge.a_id, "second_id": edge.b_id})
    assert (response.status_code, "The first photo cannot be read" in response.text) == (400, True)


def test_a_visitor_cannot_compare_even_public_photos(visitor, edge):
    assert visitor.post(COMPARE, {"first_id": edge.a_id, "second_id": edge.b_id}).status_code == 403
    assert visitor.get(OFFERED).status_code == 403
    assert visitor.get("/review/compare/").status_code == 302
    assert "/review/compare/" not in visitor.get(f"/photos/{edge.a_id}/").text


@pytest.mark.parametrize("field", ["name", "title"])
def test_photos_are_found_by_part_of_a_name_or_title(curator, edge, field):
    Photo.objects.filter(pk=edge.a_id).update(**{field: "The 100% Gate"})
    assert [photo["id"] for photo in curator.get(OFFERED, {"name": "0% gate"}).json()] == [edge.a_id]


def test_photos_linked_to_the_other_one_are_offered_first(curator, edge, django_assert_max_num_queries):
    linked = {*Edge.objects.filter(a=edge.a_id).values_list("b", flat=True)}
    linked |= {*Edge.objects.filter(b=edge.a_id).values_list("a", flat=True)}

    with django_assert_max_num_queries(5):
        offered = [photo["id"] for photo in curator.get(OFFERED, {"like": edge.a_id}).json()]

    assert set(offered[: len(linked)]) == linked
    assert len(set(offered)) == len(offered) > len(linked)


@pytest.mark.parametrize("photo_id", ["0", "x", "9" * 5000, "²"])
def test_the_page_says_when_its_address_names_no_photo(curator, photo_id):
    assert "is not in the collection" in curator.get("/review/compare/", {"first": photo_id}).text
