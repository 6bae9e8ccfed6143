import cProfile
import os
import re
from datetime import timedelta
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from PIL import ExifTags, Image

from geo.locate import queries
from geo.models import Query
from geo.refresh import ROUTINE
from search.collection import add_paths, set_public
from search.collection.removal import remove_photos
from search.engine.describing import observe
from search.formats.decode import decode
from search.models import Photo


@pytest.fixture
def photo(town):
    """The town hall, with a position of its own."""
    exif, encoded = Image.Exif(), BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 30.0, 0.0), 3: "W", 4: (1.0, 0.0, 0.0)}
    Image.open(town / "queries/query-1.jpg").save(encoded, "JPEG", quality=92, exif=exif)
    return encoded.getvalue()


def ask(client, data, **fields):
    return client.post("/", {"photo": SimpleUploadedFile("mine.jpg", data), **fields}).json()["url"]


def shown_ids(response):
    return [int(number) for number in re.findall(r'id="similar-(\d+)"', response.text)]


def kept_files(home):
    return list(home.glob("queries/*"))


def test_a_result_is_for_its_visitor_alone(collection, photo, visitor, curator):
    url = ask(visitor, photo)
    another_visitor, nobody = Client(), Client()
    ask(another_visitor, photo)
    parts = ["", "photo.jpg", "refine/", "news/", f"details/{shown_ids(visitor.get(url))[0]}/"]
    for stranger in (another_visitor, nobody, curator):
        assert {stranger.get(url + part).status_code for part in parts} == {404}
        assert {stranger.post(url + part).status_code for part in ("refine/", "widen/")} == {404}
        assert "deleted" not in "".join(map(str, stranger.post(url + "delete/", follow=True).context["messages"]))
        assert url not in stranger.get("/").text
    assert {visitor.get(url + part).status_code for part in parts} == {200}
    assert url in visitor.get("/").text


def test_an_upload_is_decoded_and_described_once_on_its_way_to_the_result(collection, photo, visitor):
    with cProfile.Profile() as profile:
        assert "Amber Town Hall" in visitor.get(ask(visitor, photo)).text
    calls = {entry.code: entry.callcount for entry in profile.getstats()}
    assert [calls[function.__code__] for function in (decode, observe.__wrapped__)] == [1, 1]


def test_a_query_never_joins_the_collection(collection, photo, visitor, run_jobs):
    before = Photo.objects.count()
    ask(visitor, photo)
    run_jobs()
    assert Photo.objects.count() == before


def test_the_photos_own_position_is_reported_but_not_served(collection, photo, visitor):
    url = ask(visitor, photo)
    assert "carries its own position (51.50000, -1.00000)" in visitor.get(url).text
    served = visitor.get(url + "photo.jpg")
    assert "no-store" in served["Cache-Control"]
    assert not Image.open(BytesIO(served.getvalue())).getexif()


def test_deleting_leaves_nothing(photo, visitor, home):
    url = ask(visitor, photo)
    assert kept_files(home)
    visitor.post(url + "delete/")
    assert (visitor.get(url).status_code, Query.objects.count(), kept_files(home)) == (404, 0, [])


def test_an_expired_query_is_hidden_and_then_purged(photo, visitor, home):
    old = ask(visitor, photo)
    Query.objects.update(expires=timezone.now() - timedelta(seconds=1))
    fresh = ask(visitor, photo)
    assert visitor.get(old).status_code == 404
    assert queries.purge_expired in ROUTINE
    queries.purge_expired()
    assert {path.stem for path in kept_files(home)} == {str(Query.objects.get().pk)}
    assert visitor.get(fresh).status_code == 200


def test_files_left_by_a_crash_are_purged_and_no_others(photo, visitor, home):
    ask(visitor, photo)
    Query.objects.all().delete()
    (mine := home / "queries" / "mine.jpg").write_bytes(photo)
    for path in kept_files(home):
        os.utime(path, (0, 0))
    queries.purge_expired()
    assert kept_files(home) == [mine]


@pytest.mark.parametrize("limit", ["MOST_PER_OWNER", "MOST_BYTES"])
def test_the_oldest_query_makes_room(photo, visitor, home, monkeypatch, limit):
    monkeypatch.setattr(queries, limit, {"MOST_PER_OWNER": 2, "MOST_BYTES": 2 * len(photo)}[limit])
    urls = [ask(visitor, photo) for _ in range(3)]
    assert [visitor.get(url).status_code for url in urls] == [404, 200, 200]
    assert len({path.stem for path in kept_files(home)}) == 2


def test_large_uploads_push_out_their_senders_searches_before_anybody_elses(photo, visitor, monkeypatch):
    monkeypatch.setattr(queries, "MOST_BYTES", 6 * len(photo))
    modest, greedy = ask(visitor, photo), Client()
    large = [ask(greedy, photo + bytes(len(photo))) for _ in range(3)]
    assert visitor.get(modest).status_code == 200
    assert [greedy.get(url).status_code for url in large] == [404, 200, 200]


def test_an_unreadable_file_is_named_and_not_kept(visitor, home):
    response = visitor.post("/", {"photo": SimpleUploadedFile("notes.jpg", b"some notes")})
    assert response.status_code == 400
    assert "not a JPEG" in response.json()["error"]
    assert (Query.objects.count(), kept_files(home)) == (0, [])


def test_a_removed_photo_leaves_an_earlier_result(collection, photo, visitor):
    url = ask(visitor, photo)
    best = shown_ids(visitor.get(url))[0]
    remove_photos([best])
    assert visitor.get(f"{url}details/{best}/").status_code == 404
    assert best not in shown_ids(visitor.get(url)) != []


def test_photos_made_private_leave_an_earlier_result_with_their_name_and_place(collection, photo, visitor):
    url = ask(visitor, photo)
    assert "Amber Town Hall" in visitor.get(url).text
    set_public(collection, False)
    page = visitor.get(url).text
    assert "amber" not in page.lower()
    assert "54.74" not in page


def test_signing_in_keeps_a_query_and_widens_its_search(collection, photo, visitor, curator_user):
    set_public(collection, False)
    url = ask(visitor, photo)
    visitor.force_login(curator_user)
    assert shown_ids(visitor.get(url))
    visitor.post("/sign-out/")
    assert visitor.get(url).status_code == 404


def test_searching_with_a_photo_leaves_that_photo_out(collection, visitor):
    chosen = Photo.objects.get(name="heron-library-3.jpg")
    found = shown_ids(visitor.post(f"/photos/{chosen.pk}/search/", follow=True))
    assert chosen.pk not in found
    assert Photo.objects.get(pk=found[0]).name.startswith("heron-library")


def test_a_search_with_a_photo_ends_when_that_photo_turns_private(collection, visitor):
    search = f"/photos/{Photo.objects.first().pk}/search/"
    url = visitor.post(search).url
    set_public(collection, False)
    responses = [visitor.get(url), visitor.get(url + "photo.jpg"), visitor.post(search)]
    assert {response.status_code for response in responses} == {404}


def test_deleting_a_search_with_a_photo_keeps_its_preview(collection, visitor):
    chosen = Photo.objects.first()
    visitor.post(visitor.post(f"/photos/{chosen.pk}/search/").url + "delete/")
    assert visitor.get(f"/api/v1/photos/{chosen.pk}/preview/").status_code == 200


def test_a_refused_region_leaves_the_result_as_it_was(collection, photo, visitor):
    url = ask(visitor, photo, region="0.1,0.1,0.9,0.9")
    assert visitor.post(url + "refine/", {"region": "2,2,3,3"}).status_code == 400
    assert Query.objects.get().region == [0.1, 0.1, 0.9, 0.9]


def test_a_result_says_when_the_photo_matched_only_on_its_side(collection, town, visitor):
    encoded = BytesIO()
    Image.open(town / "queries/query-1.jpg").transpose(Image.Transpose.ROTATE_90).save(encoded, "JPEG")
    assert "only after a quarter turn" in visitor.get(ask(visitor, encoded.getvalue())).text


def test_a_second_delete_ends_on_the_front_page_and_the_result_says_where_it_went(photo, visitor):
    url = ask(visitor, photo)
    assert [visitor.post(url + "delete/").url for _ in range(2)] == ["/", "/"]
    assert "It may have been deleted" in visitor.get(url).text


@pytest.mark.parametrize("public", [True, False])
def test_a_result_waits_for_photos_that_its_visitor_will_see(town, photo, visitor, run_jobs, public):
    add_paths(sorted(town.glob("reference/amber-town-hall-[12].jpg")), public=public)
    url = ask(visitor, photo)
    guide = visitor.post("/guide/", {"photo": SimpleUploadedFile("mine.jpg", photo)}).json()
    for page in (visitor.get("/").text, visitor.get(url).text, guide["html"]):
        assert ("still being added" in page) == public
    assert (">A curator needs to add" in visitor.get(url).text) != public
    assert guide["again"] == bool(visitor.get(url + "news/").json()["awaited"]) == public
    run_jobs()
    assert visitor.get(url + "news/").json() == {"awaited": ""}
    assert ("Remove passers-by" in visitor.get(url).text) == public


def test_a_narrowed_search_says_so_and_is_widened_one_step_at_a_time(collection, photo, visitor):
    url = ask(visitor, photo, region="0,0,0.9,0.9", hint_latitude=51.75, hint_longitude=-1.25, hint_radius_m=900)
    page = visitor.get(url).text
    assert "Only the marked part was searched" in page
    assert "of a point in Oxford, United Kingdom." in page
    page = visitor.post(url + "widen/", {"everywhere": ""}, follow=True).text
    assert ("Amber Town Hall" in page, "Oxford" in page, "Only the marked part" in page) == (True, False, True)
    assert "Only the marked part" not in visitor.post(url + "widen/", {"whole": ""}, follow=True).text


@pytest.mark.parametrize("page", ["/", "/guide/"])
@pytest.mark.parametrize(
    ("length", "error"),
    [
        (0, "The file is empty. Try another copy of the photo."),
        (3000, "The photo is cut off or damaged. Try another copy of it."),
    ],
)
def test_a_broken_file_is_refused_in_a_tourists_words(photo, visitor, page, length, error):
    assert visitor.post(page, {"photo": SimpleUploadedFile("mine.jpg", photo[:length])}).json() == {"error": error}


def test_the_api_names_no_table_when_something_is_gone(visitor):
    assert visitor.get("/api/v1/photos/7/").json()["detail"].startswith("That is not here.")
