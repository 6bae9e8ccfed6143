"""What the export says of each decision."""

import csv
import io
from zipfile import ZipFile

import pytest

from search.formats.xmp import XmpPacket
from search.models import Photo

PRINT = "heron-library-5.jpg"


def rows(desk):
    text = desk.client.get("/api/v1/export/csv/").getvalue().decode()
    return {row["file"].rpartition("/")[2]: row for row in csv.DictReader(io.StringIO(text))}


def sidecar(desk):
    archive = ZipFile(io.BytesIO(desk.client.get("/api/v1/export/xmp/", {"q": PRINT}).getvalue()))
    return XmpPacket(archive.read(f"reference/{PRINT}.xmp"))


def test_a_proposal_is_no_position_until_it_is_accepted_and_then_says_who_did(desk):
    [item] = [item for item in desk.items("position") if item["photo"]["name"] == PRINT]
    before = rows(desk)
    waiting = before[PRINT]
    assert (waiting["review"], waiting["latitude"], waiting["decided_by"]) == ("proposed", "", "")
    assert float(waiting["confidence"]) == pytest.approx(item["proposed_place"]["confidence"], abs=0.001)
    assert (before["amber-town-hall-5.jpg"]["review"], before["heron-library-1.jpg"]["landmark"]) == (
        "doubted",
        "Heron Library",
    )
    assert not sidecar(desk).first("exif:GPSLatitude")

    decision = desk.decide(f"queue/{item['id']}/accept")
    row = rows(desk)[PRINT]
    assert (row["review"], row["decided_by"], row["decided_at"][:10]) == (
        "accepted",
        "curator",
        decision["made_at"][:10],
    )
    assert (row["latitude"], row["proposed_latitude"]) == (waiting["proposed_latitude"], "")
    assert (row["landmark"], row["best_match"]) == ("Heron Library", item["matches"][0]["photo"]["name"])
    assert (row["confidence"], row["radius_m"]) == (waiting["confidence"], waiting["radius_m"])
    xmp = sidecar(desk)
    assert (xmp.first("exif:GPSLatitude")[-1], xmp.first("visearch:Estimated")) == ("N", "True")
    assert (xmp.first("Iptc4xmpCore:Location"), xmp.metadata().position) == ("Heron Library", None)

    desk.undo(decision)
    assert rows(desk)[PRINT]["decided_by"] == ""


def test_who_moved_a_photo_in_an_earlier_version_is_read_from_the_history(desk, colleague, photo):
    pk = photo("heron-library-1").pk
    desk.decide("photos/move", photo_ids=[pk], position={"latitude": 1, "longitude": 1})
    Photo.objects.filter(pk=pk).update(corrections={"position": [1, 1], "position_source": "curator"})
    colleague.items()
    colleague.decide("photos/tag", photo_ids=[pk], add=["later"])
    row = rows(desk)["heron-library-1.jpg"]
    assert (row["review"], row["decided_by"]) == ("placed by hand", "curator")
