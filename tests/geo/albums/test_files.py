"""What goes into a kept album, and comes out again, file by file."""

import csv
import gzip
import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from search.formats.decode import decode
from search.formats.xmp import XmpPacket
from tests.geo.albums.test_api import Caller, files_in, where
from tests.pictures import picture
from tests.raws import raw_file
from tests.trips import WALK, timed

JPEG = timed(picture(1), 0)
RAW = raw_file("nef", JPEG)
TAKEOUT = json.dumps({"geoData": {"latitude": 3, "longitude": 4}}).encode()


@pytest.fixture
def album(visitor):
    return Caller(visitor)


@pytest.fixture
def drop(album, run_jobs):
    """Adds files as the page does, and gives the causes of those that were refused."""

    def add(label, folder, *files):
        uploads = [SimpleUploadedFile(name, data) for name, data in files]
        reply = album("post", "photos/", {"files": uploads, "folder": folder, "drop": label}, "multipart")
        run_jobs()
        return [each["cause"] for each in reply.json()]

    return add


def place_all(album):
    for photo in album("get").json()["photos"]:
        album("post", f"photos/{photo['id']}/", {"decision": "place", "latitude": 5, "longitude": 6})


def unzipped(album, kind, **options):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(album("get", f"export/{kind}/", options).streaming_content)))
    return {name: archive.read(name) for name in archive.namelist()}


def rows(album):
    return {
        row["file"]: row["latitude"] for row in csv.DictReader(io.StringIO(album.export("csv").decode("utf-8-sig")))
    }


def test_downloads_keep_folders_and_duplicates_and_a_repeat_adds_nothing(album, drop):
    for label in ("first", "again"):
        drop(label, "/Trip/Day 1", ("DSC_0001.JPG", picture(1)))
        drop(label, "/Trip/Day 2", ("DSC_0001.JPG", picture(2)), ("best.jpg", picture(1)))
    place_all(album)
    names = {"Day 1/DSC_0001.JPG", "Day 2/DSC_0001.JPG", "Day 2/best.jpg"}
    assert (album("get").json()["total"], rows(album)) == (2, dict.fromkeys(names, "5.0"))
    assert unzipped(album, "sidecars", program="digikam").keys() == {f"{name}.xmp" for name in names}
    copies = unzipped(album, "copies")
    assert {name: decode(data).metadata.position for name, data in copies.items()} == dict.fromkeys(names, (5, 6))


def test_no_folder_leads_out_of_an_archive(album, drop):
    for seed, folder in enumerate(["../../etc", "C:\\Users\\..\\a\nb", ""]):
        drop("", folder, ("a.jpg", picture(seed)))
    assert unzipped(album, "copies").keys() == {"etc/a.jpg", "C_/Users/a b/a.jpg", "a.jpg"}


@pytest.mark.parametrize("folder", ["", "/Day 1", "/Trip/Day 1"])
def test_a_sidecar_finds_a_photo_of_an_earlier_drop(album, drop, folder):
    drop("first", "/Trip/Day 1", ("a.jpg", JPEG))
    assert drop("after a reload", folder, ("a.jpg.json", TAKEOUT)) == []
    assert where(album.photos()["a.jpg"]) == (3, 4)


def test_a_sidecar_with_no_photo_or_several_is_refused_with_its_cause(album, drop):
    drop("first", "/Day 1", ("a.jpg", picture(1)))
    drop("first", "/Day 2", ("a.jpg", picture(2)))
    several, none = drop("later", "", ("a.jpg.json", TAKEOUT), ("b.jpg.json", TAKEOUT))
    assert (several[:14], none[:8]) == ("Several photos", "No photo")
    assert drop("later", "/Day 3", ("a.jpg.json", TAKEOUT))[0].startswith("No photo")
    assert drop("again", "/Day 2", ("a.jpg", picture(2)), ("a.jpg.json", TAKEOUT)) == []
    assert rows(album) == {"Day 1/a.jpg": "", "Day 2/a.jpg": "3.0"}


@pytest.mark.parametrize("drops", [[("a.NEF", "a.jpg")], [("a.NEF",), ("a.jpg",)], [("a.jpg",), ("a.NEF",)]])
def test_a_raw_file_and_its_jpeg_are_one_shot_and_both_get_the_position(album, drop, drops, home):
    for label, names in enumerate(drops):
        drop(label, "", *((name, RAW if name == "a.NEF" else JPEG) for name in names))
    [photo] = album("get").json()["photos"]
    assert {photo["name"], *photo["twins"]} == {"a.NEF", "a.jpg"}
    place_all(album)
    assert rows(album) == {"a.NEF": "5.0", "a.jpg": "5.0"}
    assert unzipped(album, "sidecars", program="digikam").keys() == {"a.NEF.xmp", "a.jpg.xmp"}
    lightroom = unzipped(album, "sidecars", program="lightroom")
    assert lightroom.keys() == {"a.xmp", "a.jpg"}
    assert XmpPacket(lightroom["a.xmp"]).metadata().position == decode(lightroom["a.jpg"]).metadata.position == (5, 6)
    assert unzipped(album, "copies")["a.NEF"] == RAW
    assert album("get").json()["controls"]["downloads"] == {"copies": 2, "sidecars": 2, "only_in_sidecars": 1}
    assert (album("delete", f"photos/{photo['id']}/").json()["controls"]["size_bytes"], files_in(home)) == (0, [])


def test_a_position_in_one_file_of_a_pair_is_passed_to_the_other(album, drop):
    drop("", "", ("a.jpg", JPEG), ("a.NEF", raw_file("nef", timed(picture(1, gps=(10, 20)), 0))))
    assert where(album.photos()["a.jpg"]) == (10, 20)
    assert unzipped(album, "sidecars", program="digikam").keys() == {"a.jpg.xmp"}
    assert decode(unzipped(album, "copies")["a.jpg"]).metadata.position == (10, 20)


def test_namesakes_taken_at_different_times_are_two_shots(album, drop):
    drop("", "", ("a.NEF", RAW), ("a.jpg", timed(picture(2), 600)))
    assert album.photos().keys() == {"a.NEF", "a.jpg"}


def test_no_empty_archive_is_given(album, drop):
    assert album("get", "export/copies/").status_code == 409
    drop("", "", ("a.jpg", picture(1, gps=(1, 2))))
    assert album("get").json()["controls"]["downloads"]["sidecars"] == 0
    assert album("get", "export/sidecars/").json() == {"detail": "No photo has a new, accepted position."}


def test_a_track_that_is_cut_off_is_used_with_a_warning(album):
    track = SimpleUploadedFile("walk.gpx.gz", gzip.compress(WALK[:-500]))
    reply = album("post", "track/", {"track": track}, "multipart").json()
    assert (reply["controls"]["tracks"], "cut off" in reply["warnings"][0]) == (["walk.gpx.gz"], True)


def test_a_photo_put_at_a_town_is_no_more_exact_than_the_town(album, drop):
    drop("", "", ("a.jpg", JPEG))
    album.decide("a.jpg", "place", latitude=55.7, longitude=13.2, radius_m=4000)
    assert album.photos()["a.jpg"]["placement"]["radius_m"] == 4000
