from io import BytesIO
from zipfile import ZipFile

import exiv2
import pytest

from search.collection import add_paths
from search.formats.sidecars import read_sidecars
from search.formats.xmp import XmpPacket
from search.models import Photo
from tests.catalogues import write_scans

LIST = """file,title,date,tags,lat,lon,shelf mark
scans/a.jpg,<b>Tram</b>,c. 1910,tram,,,PH/1
scans/b.jpg,,June 1923,,-33.5,151.25,
scans/c.jpg,,2003-08-12 14:37,,,,
scans/d.jpg,,,,,,
"""
THEIRS = {"xmp:Rating": "5", "dc:description": ["Mine"], "digiKam:TagsList": ["People/Ann"]}


@pytest.fixture
def archive(tmp_path, db, run_jobs, curator):
    """Imports the list, and gives the export's members."""
    write_scans(tmp_path)
    (tmp_path / "list.csv").write_text(LIST)

    def archive(**filters):
        add_paths([tmp_path / "list.csv"], public=False)
        run_jobs()
        members = ZipFile(BytesIO(curator.get("/api/v1/export/xmp/", filters).getvalue()))
        return {name: members.read(name) for name in members.namelist()}

    return archive


def by_exiv2(packet):
    (image := exiv2.ImageFactory.open(packet)).readMetadata()
    data = image.xmpData()
    return {each.key().removeprefix("Xmp."): each.toString().removeprefix('lang="x-default" ') for each in data}


def test_sidecars_hold_what_the_photos_lack_and_make_up_no_time(archive, tmp_path):
    members = archive()
    assert members.pop("visearch-export.txt").decode() == f"Sidecars: 3. Unpack them in {tmp_path}\n"
    assert list(members) == ["scans/a.jpg.xmp", "scans/b.jpg.xmp", "scans/c.jpg.xmp"]
    tram, month, timed = map(by_exiv2, members.values())
    assert [tram[name] for name in ("dc.description", "digiKam.TagsList", "dc.identifier")] == [
        *("<b>Tram</b> (c. 1910)", "tram", "PH/1")
    ]
    assert (month["photoshop.DateCreated"], month["exif.GPSLatitude"]) == ("1923-06", "33,30.0000000S")
    assert [each.get("exif.DateTimeOriginal") for each in (tram, month, timed)] == [None, None, "2003-08-12T14:37:00"]
    assert list(archive(q="tram")) == ["scans/a.jpg.xmp", "visearch-export.txt"]

    for name, data in members.items():
        (tmp_path / name).write_bytes(data)
    said = [read_sidecars([tmp_path / name]) for name in members]
    assert (said[0].title, said[0].date.edtf, said[1].position) == ("<b>Tram</b>", "1910~", (-33.5, 151.25))
    assert list(archive()) == ["visearch-export.txt"]


def test_what_other_programs_wrote_stays_and_a_damaged_sidecar_is_named(archive, tmp_path):
    (theirs := tmp_path / "scans/a.xmp").write_bytes(before := XmpPacket().updated(THEIRS))
    (tmp_path / "scans/b.jpg.xmp").write_text("<broken")
    members = archive()
    tram = by_exiv2(members["scans/a.xmp"])
    assert [tram[name] for name in ("xmp.Rating", "dc.description", "dc.title", "digiKam.TagsList")] == [
        *("5", "Mine", "<b>Tram</b>", "People/Ann, tram")
    ]
    assert ("b.jpg is left out" in members["visearch-export.txt"].decode(), theirs.read_bytes()) == (True, before)


def test_a_position_that_a_curator_cleared_leaves_the_sidecar(archive, tmp_path, curator):
    (tmp_path / "scans/b.jpg.xmp").write_bytes(archive()["scans/b.jpg.xmp"])
    change = {"seen": 0, "photo_ids": [Photo.objects.get(name="b.jpg").pk], "position": None}
    curator.post("/api/v1/review/photos/move/", change, format="json")
    assert "exif.GPSLatitude" not in by_exiv2(archive()["scans/b.jpg.xmp"])
