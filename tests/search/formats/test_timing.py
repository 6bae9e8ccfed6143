import json
from datetime import UTC, datetime

import pytest
from PIL.ExifTags import GPS, Base

from search.formats.metadata import Metadata
from search.formats.timing import Timing
from tests.search.formats.test_embedded import NO_NUMBER, fix, read

READING = datetime.fromisoformat("2024-03-25T14:05:09+02:00")


@pytest.mark.parametrize(
    ("offset", "fraction", "reading"),
    [("+00:00", "", "09+00:00"), ("", "05", "09.050000"), ("+02:00", "95", "09.950000+02:00"), ("   :  ", "x", "09")],
)
def test_a_reading_keeps_its_fraction_and_has_only_the_zone_that_it_states(offset, fraction, reading):
    clock = {Base.DateTimeOriginal: "2024:03:25 14:05:09", Base.OffsetTimeOriginal: offset}
    stored = json.dumps(read(clock=clock | {Base.SubsecTimeOriginal: fraction}).to_json())
    assert Metadata.from_json(json.loads(stored)).timing.reading.isoformat() == f"2024-03-25T14:05:{reading}"


def test_the_device_and_what_its_receiver_says_are_read():
    said = {GPS.GPSDateStamp: "2024:03:25", GPS.GPSTimeStamp: (12, 5, 9), GPS.GPSHPositioningError: 3000}
    found = read(tags={Base.Make: "Canon", Base.Model: "R6"}, clock={Base.BodySerialNumber: "7"}, gps=fix(1, 2) | said)
    gps_time = datetime(2024, 3, 25, 12, 5, 9, tzinfo=UTC)
    assert found.timing == Timing(make="Canon", model="R6", serial="7", gps_time=gps_time)
    assert (found.position_error_m, found.position_void) == (3000, False)
    void = read(gps=fix(1, 2) | said | {GPS.GPSStatus: "V"})
    assert (void.position, void.position_void, void.timing.gps_time) == ((1, 2), True, None)


def test_a_damaged_gps_time_or_error_costs_nothing_else():
    said = {GPS.GPSDateStamp: "2024:03:25", GPS.GPSTimeStamp: (NO_NUMBER,) * 3, GPS.GPSHPositioningError: NO_NUMBER}
    assert read(gps=fix(1, 2) | said).to_json() == {"position": [1, 2], "position_source": "camera"}


def test_a_sidecar_changes_the_reading_only_if_it_says_another():
    camera = Timing(reading=READING, model="R6")
    assert Timing(reading=READING.replace(tzinfo=None)).over(camera) == camera
    assert Timing(utc=READING).over(camera) == Timing(reading=READING, utc=READING, model="R6")
    later = READING.replace(hour=15)
    assert Timing(reading=later).over(camera) == Timing(reading=later, edited=True, model="R6")
