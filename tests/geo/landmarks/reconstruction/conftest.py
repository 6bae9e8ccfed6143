import csv

import pytest

from geo.models import Landmark
from search.jobs import request_refresh


@pytest.fixture
def abbey(collection):
    """The landmark of six photos that query 3 shows."""
    return Landmark.objects.get(photos__name="twinspire-abbey-1.jpg")


@pytest.fixture
def address(abbey):
    return f"/api/v1/landmarks/{abbey.pk}/3d/"


@pytest.fixture
def build(curator, address, run_jobs):
    """Gives the finished job."""

    def build():
        started = curator.post(address)
        assert started.status_code == 202, started.json()
        run_jobs()
        return curator.get(f"/api/v1/jobs/{started.json()['id']}/").json()

    return build


@pytest.fixture
def refresh(run_jobs):
    return lambda: (request_refresh(), run_jobs())


@pytest.fixture
def camera_for(town):
    def camera_for(client, path=town / "queries/query-3.jpg", **options):
        with path.open("rb") as file:
            answer = client.post("/api/v1/locate/", {"photo": file, **options}).json()
        assert answer["recognised"]
        return answer["camera"]

    return camera_for


@pytest.fixture(scope="session")
def truth(town):
    """Latitude, longitude and heading, by file name."""
    rows = [
        row
        for name in ("reference", "queries")
        for row in csv.DictReader((town / f"{name}.csv").read_text().splitlines())
    ]
    columns = ("latitude", "longitude", "heading")
    return {row["file"].split("/")[1]: [float(row.get(name) or "nan") for name in columns] for row in rows}
