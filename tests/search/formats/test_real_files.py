"""Files from real cameras, phones and editors, against ExifTool's reading of them."""

import csv

import numpy as np
import pytest

from search.formats.decode import decode, read_photo_bytes
from search.formats.folders import scan_folder
from search.formats.sidecars import read_sidecars


@pytest.fixture
def formats(shared_data):
    return shared_data / "formats"


@pytest.fixture
def expected(formats):
    with (formats / "expected.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def position(row, prefix=""):
    values = float(row[f"{prefix}latitude"] or 0), float(row[f"{prefix}longitude"] or 0)
    return pytest.approx(values, abs=1e-8) if any(values) else None


def test_each_file_reads_as_exiftool_reads_it(formats, expected):
    assert expected
    for row in expected:
        path = formats / row["file"]
        if row["type"] == "XMP":
            metadata = read_sidecars([path], on_problem=pytest.fail)
        else:
            decoded = decode(read_photo_bytes(path))
            metadata, size = decoded.metadata, (int(row["width"]), int(row["height"]))
            assert (decoded.width, decoded.height) == (size[::-1] if row["orientation"] >= "5" else size), path
        assert metadata.position == position(row), path
        if row["taken"]:
            assert f"{metadata.taken:%Y:%m:%d %H:%M:%S}" == row["taken"][:19], path


def test_a_scan_finds_every_photo_and_pairs_every_sidecar(formats, expected):
    photos = {photo.path: photo for photo in scan_folder(formats).photos}
    assert set(photos) == {formats / row["file"] for row in expected if row["type"] != "XMP"}
    paired = {sidecar for photo in photos.values() for sidecar in photo.sidecars}
    assert paired >= {formats / row["file"] for row in expected if row["type"] == "XMP"}
    for row in expected:
        if row["takeout_latitude"]:
            assert read_sidecars(photos[formats / row["file"]].sidecars).position == position(row, "takeout_")


def test_every_other_file_is_a_track_or_describes_no_photo(formats):
    read = {path for photo in scan_folder(formats).photos for path in (photo.path, *photo.sidecars)}
    others = {path for path in formats.rglob("*") if path.is_file() and path.suffix not in (".gpx", ".csv")} - read
    assert others  # Takeout describes each album in a file of its own
    assert read_sidecars(others, on_problem=pytest.fail).to_json() == {}


def test_photos_stored_on_their_side_come_out_alike(formats):
    upright, *turned = (
        decode(path.read_bytes(), max_side=64).pixels.astype(int)
        for path in sorted(formats.glob("exif-orientation-examples/Landscape_*.jpg"))
    )
    assert max(np.abs(pixels - upright).mean() for pixels in turned) < 5


def test_no_cameras_name_becomes_a_title(formats):
    titles = {decode(path.read_bytes()).metadata.title for path in formats.glob("exif-samples/jpg/*.jpg")}
    assert titles == {""}
