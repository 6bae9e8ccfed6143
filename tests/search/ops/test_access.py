import pytest
from django.core.management import call_command
from rest_framework.test import APIClient

from search.models import Photo, Source
from tests.pictures import write_picture


@pytest.fixture
def photos(add, tmp_path):
    """A public photo and a private one."""
    for seed, name in enumerate(["public", "private"]):
        add(write_picture(tmp_path / name / f"{name}.jpg", seed, gps=(50, 1)).parent, public=name == "public")
    return Photo.objects.get(public=True), Photo.objects.get(public=False)


def test_visitor_learns_nothing_of_private_sources(visitor, photos, tmp_path):
    hidden, source = photos[1].pk, Source.objects.get(public=False).pk
    for path in (f"photos/{hidden}", f"photos/{hidden}/preview", f"photos/{hidden}/thumbnail", f"sources/{source}"):
        assert visitor.get(f"/api/v1/{path}/").status_code == 404, path
    assert [photo["name"] for photo in visitor.get("/api/v1/photos/").json()["results"]] == ["public.jpg"]
    assert visitor.get("/api/v1/photos/", {"source": source}).json()["count"] == 0
    assert [(row["name"], row["path"]) for row in visitor.get("/api/v1/sources/").json()["results"]] == [
        ("public", None)
    ]
    status = visitor.get("/api/v1/status/").json()
    assert (status["photos"], status["sources"], status["active_jobs"]) == (1, 1, None)


def test_session_needs_a_csrf_token_to_change_anything(curator_user):
    browser = APIClient(enforce_csrf_checks=True)
    browser.force_login(curator_user)
    assert browser.post("/api/v1/sources/sample/").status_code == 403


def test_token_works_until_it_is_revoked(curator, visitor):
    made = curator.post("/api/v1/tokens/", {"name": "script"}).json()
    visitor.credentials(HTTP_AUTHORIZATION=f"Bearer {made['token']}")
    assert [set(token) for token in visitor.get("/api/v1/tokens/").json()["results"]] == [{"id", "name", "created_at"}]
    assert curator.delete(f"/api/v1/tokens/{made['id']}/").status_code == 204
    assert visitor.get("/api/v1/jobs/").status_code == 403


def test_schema_is_valid_and_has_a_page(visitor, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/sources/upload/" in visitor.get("/api/v1/schema/").text
    assert "/static/drf_spectacular_sidecar/" in visitor.get("/api/v1/docs/").text
