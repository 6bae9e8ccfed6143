from io import BytesIO

import pytest
from django.contrib.staticfiles import finders
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from geo.locate.answer import Answer, Location, Status
from geo.models import Query
from geo.places.naming.references import LandmarkName


def test_the_manifests_icons_have_the_sizes_that_it_states(visitor):
    manifest = visitor.get("/manifest.webmanifest").json()
    assert visitor.get(manifest["start_url"]).status_code == 200
    assert {icon["sizes"] for icon in manifest["icons"]} == {"192x192", "512x512"}
    for icon in manifest["icons"]:
        with Image.open(finders.find(icon["src"].removeprefix("/static/"))) as picture:
            assert f"{picture.width}x{picture.height}" == icon["sizes"]


def test_the_page_kept_for_offline_use_is_the_same_for_everyone(visitor, curator):
    page = curator.get("/offline/")
    assert "No connection" in page.text
    assert page.content == visitor.get("/offline/").content


def test_the_guide_keeps_nothing(collection, town, visitor, home):
    before = set(home.rglob("*"))
    reply = visitor.post("/guide/", {"photo": BytesIO((town / "queries/query-2.jpg").read_bytes())}).json()
    assert [outline["name"] for outline in reply["outlines"]] == ["Heron Library"]
    assert set(home.rglob("*")) == before
    assert not Query.objects.exists()


def test_a_likely_landmark_has_a_label_that_says_so_and_no_outline(visitor, monkeypatch):
    place = Location(latitude=45, longitude=9, radius_m=50, confidence=0.6)
    likely = Answer(file="a.jpg", status=Status.LIKELY, location=place, landmarks=[LandmarkName(name="Red Tower")])
    monkeypatch.setattr("geo.locate.locating.locate", lambda *_, **__: likely)
    (label,) = visitor.post("/guide/", {"photo": SimpleUploadedFile("a.jpg", b"any")}).json()["outlines"]
    assert (label["name"], label["points"]) == ("Probably Red Tower", [])


@pytest.mark.parametrize("fields", [{}, {"photo": SimpleUploadedFile("a.jpg", b"words")}])
def test_the_guide_says_what_is_wrong_with_a_file(visitor, fields):
    response = visitor.post("/guide/", fields)
    assert response.status_code == 400
    assert response.json()["error"]


def test_the_commons_page_is_for_curators_and_says_when_it_is_offline(visitor, curator, settings):
    settings.VISEARCH_OFFLINE = True
    assert visitor.get("/collection/commons/").status_code == 302
    page = curator.get("/collection/commons/").text
    assert "This installation is offline" in page
    assert "commons.js" not in page
