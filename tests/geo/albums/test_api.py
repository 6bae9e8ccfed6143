import csv
import io
import json
import zipfile
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from rest_framework.test import APIClient

from geo.albums.tasks import release_stranded
from geo.models import Album, AlbumPhoto
from geo.refresh import ROUTINE
from search.common.geometry import distance_m
from search.formats.decode import decode
from search.formats.manifest import read_manifest
from search.models import Job, Photo
from tests.pictures import picture
from tests.trips import WALK, north, timed

UNKNOWN = picture(1)
WITH_GPS = picture(2, gps=(10, 20))


class Caller:
    """Someone who holds a key."""

    def __init__(self, client, url=None, key=None):
        if url is None:
            made = client.post("/api/v1/albums/", {"title": "Summer"}).json()
            url, key = f"/api/v1/albums/{made['id']}/", made["key"]
        self.client, self.url, self.key = client, url, key

    def __call__(self, method, path="", data=None, format="json"):
        options = {} if method == "get" else {"format": format}
        return getattr(self.client, method)(self.url + path, data, headers={"X-Album-Key": self.key}, **options)

    def add(self, *files, folder=""):
        uploads = [SimpleUploadedFile(name, data) for name, data in files]
        return self("post", "photos/", {"files": uploads, "folder": folder}, "multipart")

    def photos(self):
        return {photo["name"]: photo for photo in self("get").json()["photos"]}

    def decide(self, name, decision, **more):
        return self("post", f"photos/{self.photos()[name]['id']}/", {"decision": decision, **more})

    def export(self, kind):
        return b"".join(self("get", f"export/{kind}/").streaming_content)

    def viewer(self):
        return Caller(APIClient(), self.url, self("post", "share/").json()["controls"]["share_url"].split("#")[1])


def where(photo):
    return photo["placement"]["latitude"], photo["placement"]["longitude"]


def files_in(home):
    return [path for path in (home / "albums").rglob("*") if path.is_file()]


@pytest.fixture
def empty(visitor):
    return Caller(visitor)


@pytest.fixture
def owner(empty, run_jobs):
    """One photo with GPS, one taken half a minute later, and one that nothing places."""
    empty.add(("gps.jpg", timed(WITH_GPS, 0)), ("=next.jpg", timed(picture(3), 30)), ("<b>lost.jpg", UNKNOWN))
    run_jobs()
    return empty


@pytest.fixture
def query(town):
    return read_manifest(town / "queries.csv").rows[0]


def test_a_visitors_photos_are_located_in_the_background_and_named(collection, empty, query, run_jobs):
    known = Photo.objects.count()
    assert empty.add(("hall.jpg", query.path.read_bytes()), ("cut.jpg", UNKNOWN[:700])).status_code == 202
    before = empty("get").json()
    assert (before["total"], before["waiting"], before["busy"], before["photos"]) == (2, 2, True, [])
    assert empty("get", f"?since={before['version']}").status_code == 204
    run_jobs()
    album, photos = empty("get", f"?since={before['version']}").json(), empty.photos()
    assert not album["busy"]
    assert [(stop["landmark"], stop["placed"]) for stop in album["stops"]] == [("Amber Town Hall", True), ("", False)]
    assert distance_m(where(photos["hall.jpg"]), query.metadata.position) < photos["hall.jpg"]["placement"]["radius_m"]
    assert "cut off" in photos["cut.jpg"]["error"]
    assert Photo.objects.count() == known


def test_only_a_curator_adding_to_a_curators_album_searches_private_sources(
    collection, curator, visitor, query, run_jobs
):
    curator.patch(f"/api/v1/sources/{collection.pk}/", {"public": False})
    mine, theirs, passed_on = Caller(curator), Caller(visitor), Caller(curator)
    albums = [mine, theirs, Caller(visitor, passed_on.url, passed_on.key)]
    for album in albums:
        album.add(("hall.jpg", query.path.read_bytes()))
    run_jobs()
    found = [album.photos()["hall.jpg"] for album in albums]
    assert [(bool(photo["placement"]), photo["landmark"]) for photo in found] == [
        (True, "Amber Town Hall"),
        (False, ""),
        (False, ""),
    ]


def test_a_photo_placed_by_hand_places_one_from_an_earlier_batch_that_matches_it(empty, town, run_jobs):
    for number in (1, 2):
        empty.add((f"{number}.jpg", (town / f"reference/heron-library-{number}.jpg").read_bytes()))
        run_jobs()
    empty.decide("2.jpg", "place", latitude=51.4779, longitude=0)
    photo = empty.photos()["1.jpg"]
    assert (photo["placement"]["method"], where(photo)) == ("match", (51.4779, 0))


def test_accepting_takes_confident_results_and_can_be_undone(owner):
    before = owner.photos()
    controls = owner("post", "accept/").json()["controls"]
    assert (controls["acceptable"], controls["undo"]) == (0, "accepting 1 result")
    assert [photo["accepted"] for photo in owner.photos().values()] == [True, True, False]
    owner.decide("=next.jpg", "place", latitude=1, longitude=-182.8)
    assert where(owner.photos()["=next.jpg"]) == (1, 177.2)
    owner("post", "undo/")
    assert owner.photos()["=next.jpg"]["placement"]["method"] == "time"
    owner("post", "undo/")
    assert owner.photos() == before
    assert owner("post", "undo/").status_code == 400


def test_a_rejected_result_is_not_accepted_with_the_rest(owner):
    owner.decide("=next.jpg", "reject")
    owner("post", "accept/")
    assert owner.photos()["=next.jpg"]["placement"] is None


def test_a_photos_own_position_gives_way_only_to_a_choice_for_that_photo(owner):
    assert "replace_own" in owner.decide("gps.jpg", "place", latitude=1, longitude=2).json()["detail"]
    assert where(owner.photos()["gps.jpg"]) == (10, 20)
    owner.decide("gps.jpg", "place", latitude=1, longitude=2, replace_own=True)
    assert where(owner.photos()["gps.jpg"]) == (1, 2)
    assert "own" not in owner.viewer().photos()["gps.jpg"]
    owner.decide("gps.jpg", "reset")
    assert where(owner.photos()["gps.jpg"]) == (10, 20)


@pytest.mark.parametrize("position", [{}, {"latitude": 91, "longitude": 0}, {"latitude": 0, "longitude": "nan"}])
def test_a_bad_position_is_refused(owner, position):
    assert owner.decide("=next.jpg", "place", **position).status_code == 400


def test_a_corrected_clock_moves_what_was_accepted_from_the_track(empty, run_jobs):
    empty.add(("a.jpg", timed(UNKNOWN, 7800)))
    run_jobs()
    added = empty("post", "track/", {"track": SimpleUploadedFile("walk.gpx", WALK)}, "multipart")
    assert "No photo was taken while" in added.json()["controls"]["track_problem"]
    empty("patch", "", {"clock_offset": "+2"})
    empty("post", "accept/")
    assert distance_m(where(empty.photos()["a.jpg"]), north(600)) < 1
    assert empty("patch", "", {"clock_offset": "1:55"}).json()["title"] == "Summer"
    assert distance_m(where(empty.photos()["a.jpg"]), north(900)) < 1
    assert empty("patch", "", {"clock_offset": "soon"}).status_code == 400
    assert empty("delete", "track/").json()["photos"][0]["placement"] is None


def test_namesakes_are_both_kept_with_their_own_sidecars_and_a_repeat_is_no_new_photo(empty, run_jobs):
    empty.add(("a.jpg", UNKNOWN), folder="one")
    empty.add(("a.jpg", picture(4)), ("again.jpg", UNKNOWN), folder="two")
    run_jobs()
    empty.add(("a.jpg.json", json.dumps({"geoData": {"latitude": 3, "longitude": 4}}).encode()), folder="two")
    run_jobs()
    first, second = empty("get").json()["photos"]
    assert (first["placement"], where(second)) == (None, (3, 4))
    archive = zipfile.ZipFile(io.BytesIO(empty.export("copies")))
    assert archive.read("one/a.jpg") == archive.read("two/again.jpg") == UNKNOWN
    assert decode(archive.read("two/a.jpg")).metadata.position == (3, 4)


def test_files_that_are_not_photos_are_named_and_the_rest_taken(empty):
    refused = empty.add(("film.mp4", b"x"), ("._a.jpg", b"x"), ("none.jpg", b""), ("a.jpg", UNKNOWN)).json()
    assert [each["file"] for each in refused] == ["film.mp4", "._a.jpg", "none.jpg"]
    assert empty("get").json()["total"] == 1


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [("ALBUM_PHOTOS", 1, "up to 1 photos"), ("ALBUM_MB", 1, "up to 1 MB"), ("ALL_ALBUMS_MB", 0, "no room")],
)
def test_a_visitors_batch_past_a_limit_is_refused_whole(empty, curator, settings, home, setting, value, cause):
    setattr(settings, f"VISEARCH_{setting}", value)
    batch = ("a.jpg", UNKNOWN + bytes(10**6)), ("b.jpg", WITH_GPS)
    response = empty.add(*batch)
    assert (response.status_code, files_in(home)) == (413, [])
    assert cause in response.json()["detail"]
    assert Caller(curator).add(*batch).status_code == 202


def test_too_many_bytes_are_refused_from_the_header(empty, settings):
    settings.VISEARCH_ALBUM_MB = 1
    response = empty.client.generic("POST", empty.url + "photos/", CONTENT_LENGTH="2000000", HTTP_X_ALBUM_KEY=empty.key)
    assert response.status_code == 413


def test_every_table_marks_estimates_and_keeps_names_as_text(owner, tmp_path):
    import geopandas

    rows = list(csv.DictReader(io.StringIO(owner.export("csv").decode())))
    assert [(row["file"], row["position_source"], row["estimated"]) for row in rows] == [
        ("gps.jpg", "camera", "False"),
        ("'=next.jpg", "estimate", "True"),
        ("<b>lost.jpg", "", ""),
    ]
    for kind in ("geojson", "gpkg"):
        (tmp_path / f"album.{kind}").write_bytes(owner.export(kind))
        frame = geopandas.read_file(tmp_path / f"album.{kind}")
        assert list(frame.file) == ["gps.jpg", "=next.jpg", "<b>lost.jpg"]
        assert list(frame.estimated[:2]) == [False, True]
        assert (frame.geometry[1].x, frame.geometry[1].y, frame.geometry[2], frame.crs) == (20, 10, None, "EPSG:4326")
    kml = ElementTree.fromstring(owner.export("kml"))
    assert [name.text for name in kml.findall(".//{*}name")] == [
        "gps.jpg",
        "=next.jpg (estimate)",
        "<b>lost.jpg",
        "Route",
    ]
    assert kml.find(".//{*}Point/{*}coordinates").text == "20.0000000,10.0000000"


def test_an_exported_estimate_is_no_position_to_the_importer(owner, tmp_path):
    owner("post", "accept/")
    zipfile.ZipFile(io.BytesIO(owner.export("copies"))).extractall(tmp_path)
    (tmp_path / "album.csv").write_bytes(owner.export("csv"))
    rows = read_manifest(tmp_path / "album.csv").rows
    assert [row.metadata.position for row in rows] == [(10, 20), None, None]
    assert [decode(row.path.read_bytes()).metadata.position for row in rows] == [(10, 20), None, None]
    assert zipfile.ZipFile(io.BytesIO(owner.export("sidecars"))).namelist() == ["=next.xmp"]


def test_an_album_with_no_photos_exports_as_every_table(empty):
    assert all(empty.export(kind) for kind in ("csv", "geojson", "gpkg", "kml"))


def changes(photo_id):
    return [
        *[("patch", ""), ("delete", ""), ("post", "photos/"), ("post", "accept/"), ("post", "undo/")],
        *[(method, path) for method in ("post", "delete") for path in ("track/", "share/", f"photos/{photo_id}/")],
        *[("get", f"export/{kind}/") for kind in ("csv", "copies", "sidecars")],
    ]


def test_without_the_key_nobody_finds_the_album(owner, curator):
    photo_id = owner.photos()["gps.jpg"]["id"]
    for stranger in (
        Caller(APIClient(), owner.url, ""),
        Caller(curator, owner.url, ""),
        Caller(APIClient(), owner.url, Caller(curator).key),
    ):
        for method, path in [("get", ""), ("get", f"photos/{photo_id}/preview/"), *changes(photo_id)]:
            assert stranger(method, path).status_code == 404, (method, path)
    other = Caller(APIClient())
    assert other("get", f"photos/{photo_id}/preview/").status_code == 404
    assert other("post", f"photos/{photo_id}/", {"decision": "reset"}).status_code == 404
    assert (
        b"Summer" not in curator.get(owner.url.removeprefix("/api/v1")).content + curator.get("/api/v1/jobs/").content
    )


def test_a_share_link_shows_the_album_and_nothing_more(owner):
    viewer, photo_id = owner.viewer(), owner.photos()["gps.jpg"]["id"]
    shown = viewer("get")
    assert (len(shown.json()["photos"]), shown.json()["controls"]) == (3, None)
    assert owner.key not in shown.content.decode() + str(shown.cookies)
    preview = b"".join(viewer("get", f"photos/{photo_id}/preview/").streaming_content)
    assert decode(preview).metadata.to_json() == {}
    assert viewer("get", f"photos/{photo_id}/features/").status_code == 404
    assert {viewer(method, path).status_code for method, path in changes(photo_id)} == {403}


def test_a_revoked_link_stays_dead_even_when_the_album_is_shared_again(owner):
    viewer = owner.viewer()
    picture_url = f"{owner.url}photos/{viewer.photos()['gps.jpg']['id']}/thumbnail/"
    assert viewer.client.get(picture_url).status_code == 200  # by the cookie, as an image does
    owner("delete", "share/")
    assert owner.viewer().key != viewer.key
    assert (viewer("get").status_code, viewer.client.get(picture_url).status_code) == (404, 404)


def test_the_cookie_downloads_but_changes_nothing(owner):
    owner("get")
    assert owner.client.get(owner.url + "export/csv/").status_code == 200
    assert owner.client.delete(owner.url).status_code == 404


def test_deleting_leaves_nothing_even_with_work_waiting(owner, home, run_jobs):
    owner.add(("late.jpg", picture(9)))
    assert owner("delete").status_code == 204
    run_jobs()
    assert (owner("get").status_code, AlbumPhoto.objects.count(), files_in(home)) == (404, 0, [])


def test_removing_a_photo_takes_its_files_and_what_it_placed(owner, home):
    count = len(files_in(home))
    owner("delete", f"photos/{owner.photos()['gps.jpg']['id']}/")
    assert [photo["placement"] for photo in owner.photos().values()] == [None, None]
    assert len(files_in(home)) == count * 2 // 3


def test_an_album_says_when_it_expires_and_is_then_purged(owner, home, settings):
    settings.VISEARCH_AUTO_GAZETTEER = False
    assert owner("get").json()["expires"][:10] == f"{timezone.now() + timedelta(days=7):%Y-%m-%d}"
    kept = Caller(APIClient())
    kept.add(("kept.jpg", UNKNOWN))
    Album.objects.filter(photos__name="gps.jpg").update(expires=timezone.now())
    assert owner("get").status_code == 404
    for function in ROUTINE:
        function()
    assert [path.name for path in files_in(home)] == ["kept.jpg"] == [str(photo) for photo in AlbumPhoto.objects.all()]
    assert not Job.objects.filter(state="done").exists()


def test_an_album_whose_job_failed_stops_being_busy(owner):
    owner.add(("late.jpg", picture(9)))
    release_stranded()
    assert owner("get").json()["busy"]
    Job.objects.update(state="failed")
    release_stranded()
    assert not owner("get").json()["busy"]
    assert "add it again" in owner.photos()["late.jpg"]["error"]


def test_the_number_of_queries_does_not_grow_with_the_album(owner, run_jobs, django_assert_num_queries):
    with CaptureQueriesContext(connection) as few:
        owner("get")
    count = len(few)
    owner.add(*((f"{seed}.jpg", timed(picture(seed), seed)) for seed in range(10, 16)))
    run_jobs()
    with django_assert_num_queries(count):
        assert len(owner.photos()) == 9
