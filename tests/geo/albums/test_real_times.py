"""Files from end to end: awkward times, a real walk, and ExifTool as a second opinion."""

import json
import subprocess
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from search.common.geometry import Position, distance_m
from search.formats.decode import decode
from tests.geo.albums.test_command import one_thread_offline, rows  # noqa: F401
from tests.trips import NOON, exiftool, gpx, north

HOUR = 3600


def where(row):
    return row["latitude"], row["longitude"]


def save(image, path, seconds, *, make, zone="+02:00", ahead_s=0, gps=False, takeout=False):
    """Taken `seconds` after noon UTC, by a clock that is `ahead_s` ahead of summer time in Lund."""
    exif, reading = Image.Exif(), NOON + timedelta(hours=2, seconds=seconds + ahead_s)
    exif[Base.Make] = make
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: f"{reading:%Y:%m:%d %H:%M:%S}",
        Base.SubsecTimeOriginal: f"{reading:%f}"[:2],
        Base.OffsetTimeOriginal: zone,
    }
    if gps:
        exif[IFD.GPSInfo] = image.getexif().get_ifd(IFD.GPSInfo)
    if takeout:
        path.with_suffix(".jpg.json").write_text(
            json.dumps({"photoTakenTime": {"timestamp": NOON.timestamp() + seconds}})
        )
    image.save(path, exif=exif)


@pytest.mark.parametrize(
    ("name", "latitudes", "times"),
    [
        ("zero-offset-alone", [51.55828], ["11:30:00+00:00"]),
        ("takeout-time-shifted", [51.55828, 51.59713], ["12:30:00+01:00", "13:30:00+01:00"]),
        ("subseconds", [51.508107, 51.508350], ["11:00:30+01:00"] * 2),
        ("gpx-spike", [51.503238], ["11:05:00+01:00"]),
        ("gps-void", [51.503238], ["11:05:00+01:00"]),
    ],
)
def test_awkward_times_land_on_the_track(shared_data, name, latitudes, times):
    folder = shared_data / "awkward" / name
    found = list(rows(folder, "--track", folder / "track.gpx").values())
    assert distance_m([where(row) for row in found], [(latitude, -0.1) for latitude in latitudes]).max() < 1
    assert [(row["accepted"], row["doubt"], row["taken"][11:]) for row in found] == [(True, None, at) for at in times]


def test_a_vague_fix_makes_no_neighbour_confident(shared_data):
    found = rows(shared_data / "awkward/gps-stated-error", "--album")
    assert (found["a.jpg"]["radius_m"], found["b.jpg"]["accepted"]) == (3000, False)


SLOW = {"make": "Canon", "ahead_s": -2 * HOUR}
PHONE = {"make": "Apple"}


@pytest.mark.parametrize(
    ("camera", "phone", "options"),
    [
        (SLOW, PHONE | {"gps": True}, ()),
        (SLOW, PHONE, ()),
        (SLOW | {"zone": "+00:00"}, PHONE, ()),
        (SLOW | {"zone": "", "takeout": True}, PHONE, ()),
        ({"make": "Canon", "ahead_s": -7 * HOUR, "zone": ""}, PHONE, ()),
        ({"make": "Canon"}, PHONE, ("--clock-offset", "+2:00")),
    ],
    ids=["slow", "slow beside a phone without GPS", "+00:00", "Takeout", "home time", "the true offset typed"],
)
def test_a_camera_and_a_phone_land_rightly_on_the_lund_walk(shared_data, tmp_path, camera, phone, options):
    walk = sorted((shared_data / "lund").glob("*.jpg"))
    truth = [decode(path.read_bytes(), max_side=64).metadata.position for path in walk]
    before = [(seconds, north(0.35 * seconds, truth[0])) for seconds in range(-3 * HOUR, 0, 10)]
    after = [(290 + seconds, north(0.35 * seconds, truth[-1])) for seconds in range(10, 4 * HOUR, 10)]
    (tmp_path / "day.gpx").write_bytes(gpx([*before, *((10 * k, at) for k, at in enumerate(truth)), *after]))
    for k in range(4, 11):
        save(Image.open(walk[k]), tmp_path / f"{k}.jpg", 10 * k, **phone if k in (5, 7, 9) else camera)
    found = rows(tmp_path, "--track", tmp_path / "day.gpx", *options)
    assert list(found) == [f"{k}.jpg" for k in range(4, 11)]
    assert all(row["accepted"] for row in found.values())
    assert distance_m([where(row) for row in found.values()], truth[4:11]).max() < 1


def test_positions_are_within_a_metre_of_exiftools(tmp_path):
    rng = np.random.default_rng(5)
    waits_s = rng.choice([1, 5, 30, 200, 1500, 2500], 40)
    steps = (waits_s * rng.choice([0.5, 1.3, 25], 40))[:, None] * rng.uniform(0.2, 1, (40, 2)) / 111_195
    seconds = waits_s.cumsum().tolist()
    positions = [Position(*at) for at in np.add((55.7, 13.19), steps.cumsum(axis=0)).tolist()]
    (track := tmp_path / "day.gpx").write_bytes(gpx(zip(seconds, positions, strict=True)))
    moments = [seconds[0] - 900, seconds[-1] + 1500, seconds[7], *rng.uniform(seconds[0], seconds[-1], 20).round(2)]
    for k, moment in enumerate(moments):
        save(Image.new("RGB", (64, 64), (k, 0, 0)), tmp_path / f"{k}.jpg", moment, make="Canon")
    ours, paths = rows(tmp_path, "--track", track), sorted(tmp_path.glob("*.jpg"))
    exiftool(paths[0])  # skips if there is none
    command = ["exiftool", "-q", "-overwrite_original", "-geotag", track, "-geotime<SubSecDateTimeOriginal", *paths]
    subprocess.run(command, check=True)
    theirs = [(tags["GPS:GPSLatitude"], tags["GPS:GPSLongitude"]) for tags in exiftool(*paths)]
    assert distance_m([where(ours[path.name]) for path in paths], theirs).max() < 1
