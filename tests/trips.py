"""Tracks, timed photos and ExifTool, for tests of albums."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from search.common.geometry import Position

NOON = datetime(2024, 6, 1, 12, tzinfo=UTC)
METRES_PER_DEGREE = 111_195


def north(metres, of=(10.0, 20.0)):
    return Position(of[0] + metres / METRES_PER_DEGREE, of[1])


def gpx(points):
    """From (seconds after noon, position) pairs."""
    lines = [
        f'<trkpt lat="{at[0]}" lon="{at[1]}"><time>{NOON + timedelta(0, seconds):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>'
        for seconds, at in points
    ]
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">'
    return "\n".join([head, "<trk><name>Café</name><trkseg>", *lines, "</trkseg></trk></gpx>"]).encode()


WALK = gpx((seconds, north(seconds)) for seconds in range(0, 3601, 10))  # an hour at a metre a second


def timed(jpeg, seconds):
    """The photo as a camera that states no zone saved it, `seconds` after noon."""
    image, saved = Image.open(BytesIO(jpeg)), BytesIO()
    exif = image.getexif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
        f"{NOON + timedelta(seconds=seconds):%Y:%m:%d %H:%M:%S}"
    )
    image.save(saved, "JPEG", quality="keep", exif=exif)
    return saved.getvalue()


def exiftool(*paths):
    """Each file's tags by "Group:Name"."""
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not on PATH")
    command = ["exiftool", "-json", "-n", "-G1", "-a", "--System:all", "--ExifToolVersion", *map(str, paths)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
