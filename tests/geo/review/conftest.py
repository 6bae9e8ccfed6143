import pytest
from rest_framework.test import APIClient

from geo.models import GeoCluster, Landmark
from search.jobs import request_refresh
from search.models import IndexPart, Photo, Revision


class Desk:
    """One curator at the API. `seen` moves on only when they look."""

    def __init__(self, client):
        self.client, self.seen = client, 0

    def items(self, kind=None):
        reply = self.client.get("/api/v1/review/queue/", {"kind": kind or "", "limit": 100}).json()
        self.seen = reply["seen"]
        return reply["items"]

    def post(self, path, **body):
        return self.client.post(f"/api/v1/review/{path}/", {"seen": self.seen, **body}, format="json")

    def decide(self, path, **body):
        response = self.post(path, **body)
        assert response.status_code == 201, response.json()
        return response.json()

    def undo(self, decision):
        return self.decide(f"decisions/{decision['id']}/undo")


@pytest.fixture
def desk(collection, curator):
    return Desk(curator)


@pytest.fixture
def colleague(collection, django_user_model):
    client = APIClient()
    client.force_login(django_user_model.objects.create_user("colleague"))
    return Desk(client)


@pytest.fixture
def refresh(run_jobs):
    def refresh():
        job = request_refresh()
        run_jobs()
        job.refresh_from_db()
        assert job.state == "done", job.error

    return refresh


@pytest.fixture
def rebuild(refresh):
    """Throws away the index and every cluster, and makes them again."""

    def rebuild():
        for model in (Landmark, GeoCluster, IndexPart):
            model.objects.all().delete()
        Revision.bump()
        refresh()

    return rebuild


@pytest.fixture
def photo(collection):
    return lambda stem: Photo.objects.get(name=f"{stem}.jpg")


@pytest.fixture
def ask(visitor, town):
    def ask(number, client=visitor):
        with (town / f"queries/query-{number}.jpg").open("rb") as file:
            return client.post("/api/v1/locate/", {"photo": file}).json()

    return ask
