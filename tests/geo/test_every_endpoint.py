"""Every operation in the OpenAPI schema, asked as a curator, as another visitor and as nobody.

The things asked about are private: a curator's photos, or one visitor's album. Another visitor has a session and an
album of their own, and nobody has nothing at all. An operation that is missing from the table fails the test.
"""

import shutil
from io import BytesIO
from typing import NamedTuple
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from PIL import ExifTags, Image
from rest_framework.test import APIClient

from geo.models import AtlasPlace, Landmark
from geo.world.checks import start_check
from search.collection.sources import set_public
from search.models import Job, Photo
from tests.pictures import mask_file
from tests.pictures import picture as noise

OPEN, CURATORS, PRIVATE, OWNER = "anyone", "curators", "curators, and unseen by others", "its key alone"
BOTH = "its key, in the hands of a curator"
FILLED = "curators, since only private photos could fill it"
WORLD = {"bbox": "-180,-85,180,85", "zoom": 2}
SEEN = {"seen": 10**9}
GPX = b"""<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="1" lon="1"><time>2020-01-01T10:00:00Z</time></trkpt>
<trkpt lat="1" lon="1.001"><time>2020-01-01T10:01:00Z</time></trkpt></trkseg></trk></gpx>"""


class Call(NamedTuple):
    audience: str
    arguments: dict
    body: dict


def calls(things, town):
    """A request that succeeds, for each operation."""
    landmark, other = Landmark.objects.order_by("pk")[:2]
    members = list(landmark.photos.values_list("pk", flat=True))
    area = "-2.41,54.73,-2.39,54.75"
    picture = {"photo": ("a.jpg", (town / "queries/query-2.jpg").read_bytes())}
    album = {"id": things["album"]["id"], "photo_id": things["album_photo"], "size": "thumbnail", "kind": "csv"}
    table = {}

    def add(audience, operations, arguments=None, **body):
        table.update({operation: Call(audience, arguments or {}, body) for operation in operations.split(", ")})

    add(OPEN, "GET status, GET sources, GET landmarks, GET explore/extent, GET explore/count, POST albums")
    add(OPEN, "GET photos", q="library")
    add(OPEN, "GET places", q="Lisbon")
    add(OPEN, "GET checks/{id}", things["check"])  # its id is its key
    add(CURATORS, "GET world, POST world")
    add(CURATORS, "POST checks", photo=("b.jpg", noise(1)))
    add(OPEN, "GET explore/clusters, GET explore/photos", **WORLD)
    add(OPEN, "POST locate, POST photos/like, POST contributions", **picture, consent=True)
    spoilt, passer_by, encoded = Image.open(town / "queries/query-2.jpg"), (300, 250, 330, 330), BytesIO()
    spoilt.paste("magenta", passer_by)
    spoilt.save(encoded, "PNG")
    painted = {"photo": ("a.png", encoded.getvalue()), "mask": ("mask.png", mask_file((480, 640), passer_by))}
    add(OPEN, "POST passers-by", **painted)
    add(FILLED, "POST passers-by/download", **painted)
    add(OPEN, "DELETE contributions/{id}", things["contribution"])  # its id is its key
    add(OPEN, "POST invitations/accept", token=things["invitation"]["token"], username="new", password="a long phrase")

    photo, source, job = {"id": members[0]}, {"id": things["source"].pk}, {"id": Job.objects.first().pk}
    add(PRIVATE, "GET photos/{id}, GET photos/{id}/preview, GET photos/{id}/thumbnail", photo)
    add(PRIVATE, "POST photos/{id}/search", photo)
    add(PRIVATE, "POST photos/{id}/evidence", photo, **picture)
    then, now = (Photo.objects.get(name=f"juniper-theatre-{number}.jpg").pk for number in (1, 2))
    Photo.objects.filter(pk=then).update(year=1910)
    for path in ("", "/then", "/now", "/download"):
        add(PRIVATE, "GET then-and-now/{then}/{now}" + path, {"then": then, "now": now})
    add(PRIVATE, "GET photos/{id}/then-and-now", {"id": then})
    add(PRIVATE, "GET sources/{id}", source)
    add(PRIVATE, "GET landmarks/{id}", {"id": landmark.pk})
    add(PRIVATE, "GET landmarks/{id}/3d, GET landmarks/{id}/3d/ply", {"id": landmark.pk})
    add(CURATORS, "POST landmarks/{id}/3d, DELETE landmarks/{id}/3d", {"id": landmark.pk})

    add(CURATORS, "DELETE photos/{id}, GET photos/{id}/original", photo)
    add(CURATORS, "PATCH sources/{id}, DELETE sources/{id}, POST sources/{id}/rescan", source)
    add(CURATORS, "GET sources/{id}/removal, POST sources/{id}/move", source, path=str(town / "reference.csv"))
    add(CURATORS, "GET curators, DELETE curators/{id}", {"id": User.objects.create_user("leaving").pk})
    add(CURATORS, "POST compare, GET compare/photos", first=picture["photo"], second_id=members[0])
    add(CURATORS, "POST sources", path=str(town / "queries"))
    add(CURATORS, "POST sources/preview", path=str(town / "reference.csv"))
    add(CURATORS, "POST sources/upload", files=picture["photo"])
    add(CURATORS, "POST sources/sample, GET jobs, POST jobs/refresh, GET tokens, POST tokens")
    add(CURATORS, "GET jobs/{id}, GET jobs/{id}/notes", job)
    add(CURATORS, "DELETE tokens/{id}", things["token"])
    add(CURATORS, "GET invitations, POST invitations")
    add(CURATORS, "DELETE invitations/{id}", things["invitation"])
    add(CURATORS, "GET export/{kind}", {"kind": "csv"})
    add(CURATORS, "GET commons/places, GET commons/count, POST commons/import", q="Hall", bbox=area, name="Town")
    add(CURATORS, "GET contributions/{id}/preview", things["contribution"])
    add(CURATORS, "GET review/queue, GET review/decisions, GET review/landmarks/hidden")
    add(CURATORS, "GET review/photos, GET review/photos/ids, GET review/photos/clusters", **WORLD)
    add(CURATORS, "POST review/decisions/{id}/undo", things["decision"])
    add(CURATORS, "GET review/landmarks/{id}", {"id": landmark.pk})
    add(CURATORS, "GET review/landmarks/{id}/entry", {"id": landmark.pk}, name="Old Playhouse")
    add(CURATORS, "GET review/queue/places", q="Juniper")
    add(CURATORS, "POST review/queue/accept-many", **SEEN, min_confidence=0.5)
    for verb in ("accept", "reject", "fix", "skip"):
        add(
            CURATORS,
            f"POST review/queue/{{id}}/{verb}",
            things["item"],
            **SEEN,
            position={"latitude": 1, "longitude": 1},
        )
    for verb in ("move", "tag", "edit", "remove"):
        add(CURATORS, f"POST review/photos/{verb}", **SEEN, photo_ids=members, position=None, add=["x"], title="A")
    edits = {"name": "A", "hidden": True, "photo_id": members[0], "photo_ids": members[:2], "other_id": other.pk}
    for verb in ("rename", "hide", "cover", "take-out", "split", "merge"):
        add(CURATORS, f"POST review/landmarks/{{id}}/{verb}", {"id": landmark.pk}, **SEEN, **edits)

    for operation in ("GET ", "PATCH ", "DELETE ", "POST /accept", "POST /undo", "POST /share", "DELETE /share"):
        add(OWNER, operation.replace(" ", " albums/{id}"), album)
    add(OWNER, "GET albums/{id}/export/{kind}, GET albums/{id}/photos/{photo_id}/{size}", album)
    add(OWNER, "POST albums/{id}/photos", album, files=picture["photo"])
    add(OWNER, "POST albums/{id}/photos/{photo_id}, DELETE albums/{id}/photos/{photo_id}", album, decision="reject")
    add(OWNER, "POST albums/{id}/track", album, track=("a.gpx", GPX))
    stop = things["sight"]
    add(OWNER, "GET albums/{id}/itinerary, POST albums/{id}/itinerary", album, id=stop)
    add(OWNER, "DELETE albums/{id}/itinerary/{place_id}", album | {"place_id": stop})
    add(BOTH, "POST albums/{id}/itinerary/check", album)
    add(OWNER, "DELETE albums/{id}/track", album)
    add(OWNER, "POST albums/{id}/photos/{photo_id}/clock", album, really_taken="2024-06-01T14:05:30")
    return table


def send(client, operation, call):
    method, path = operation.split()
    body = {name: SimpleUploadedFile(*each) if isinstance(each, tuple) else each for name, each in call.body.items()}
    form = {} if method == "GET" else {"format": "json" if body == call.body else "multipart"}
    response = getattr(client, method.lower())(f"/api/v1/{path.format(**call.arguments)}/", body, **form)
    return response.status_code, response.getvalue()


def start_album(client, town):
    timed, exif = BytesIO(), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:06:01 12:00:00"
    Image.open(town / "queries/query-1.jpg").save(timed, "JPEG", quality=95, exif=exif)
    album = client.post("/api/v1/albums/").json()
    client.credentials(HTTP_X_ALBUM_KEY=album["key"])
    client.post(f"/api/v1/albums/{album['id']}/photos/", {"files": SimpleUploadedFile("query-1.jpg", timed.getvalue())})
    client.post("/", {"photo": SimpleUploadedFile("query-1.jpg", timed.getvalue())})
    return album


@pytest.fixture
def things(collection, small_world, curator, visitor, town, run_jobs):
    AtlasPlace.objects.exclude(country="Portugal").delete()  # so that only the private photos know the town
    set_public(collection, False)
    album = start_album(visitor, town)
    curator.post(f"/api/v1/landmarks/{Landmark.objects.earliest('pk').pk}/3d/")
    run_jobs()
    address = f"/api/v1/albums/{album['id']}/"
    album_photo = visitor.get(address).json()["photos"][0]["id"]
    visitor.post(f"{address}photos/{album_photo}/", {"decision": "place", "latitude": 1, "longitude": 1})
    with (town / "queries/query-3.jpg").open("rb") as file:
        contribution = visitor.post("/api/v1/contributions/", {"photo": file, "consent": True}).json()
    item, *_, last = curator.get("/api/v1/review/queue/").json()["items"]
    sight = small_world["Belém Tower"].pk
    start_check({sight: 1}, about=(check := str(uuid4())), curator=True)
    return {
        "sight": sight,
        "check": {"id": check},
        "source": collection,
        "album": album,
        "album_photo": album_photo,
        "contribution": contribution,
        "item": item,
        "decision": curator.post(f"/api/v1/review/queue/{last['id']}/accept/", SEEN).json(),
        "token": curator.post("/api/v1/tokens/").json(),
        "invitation": curator.post("/api/v1/invitations/").json(),
    }


def test_every_endpoint_serves_its_audience_and_no_other(things, services, curator, visitor, town, home, tmp_path):
    paths = visitor.get("/api/v1/schema/", {"format": "json"}).json()["paths"]
    table = calls(things, town)
    assert set(table) == {
        f"{method.upper()} {path.removeprefix('/api/v1/').rstrip('/')}" for path in paths for method in paths[path]
    }
    another = APIClient()
    start_album(another, town)
    shutil.copytree(home, tmp_path / "home")

    def outcome(client, operation):
        with transaction.atomic():
            status, content = send(client, operation, table[operation])
            transaction.set_rollback(True)
        if status < 300 and operation.startswith("DELETE"):
            shutil.copytree(tmp_path / "home", home, dirs_exist_ok=True)
        if client is not curator and table[operation].audience != OWNER:
            assert not any(word in content for word in (b"Heron", b"heron", b"54.7", b"reference")), operation
        return "served" if status < 300 else status

    expected = {
        OPEN: ["served", "served", "served"],
        PRIVATE: ["served", 404, 404],
        FILLED: ["served", 409, 409],
        CURATORS: ["served", 403, 403],
        BOTH: [404, 404, 404, 403],
        OWNER: [404, 404, 404, "served"],
    }
    found = {
        operation: [outcome(client, operation) for client in [curator, another, APIClient(), visitor][: len(wanted)]]
        for operation, wanted in ((operation, expected[call.audience]) for operation, call in table.items())
    }
    assert found == {operation: expected[call.audience] for operation, call in table.items()}
