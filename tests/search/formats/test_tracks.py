import gzip
import re
import struct
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.common.errors import UnreadableInput
from search.formats.tracks import format_offset, parse_offset, read_track
from tests.trips import NOON, gpx

CLEAN = gpx([(0, (51.5, 0.0)), (60, (-33.25, 151.5))])
POINTS = [[NOON.timestamp(), 51.5, 0], [NOON.timestamp() + 60, -33.25, 151.5]]
TIMES = "2024-06-01T12:00:00Z", "2024-06-01T14:01:00+02:00"
TCX = f"""<TrainingCenterDatabase><Activities><Activity><Lap><Track>
<Trackpoint><Time>{TIMES[0]}</Time><Position><LatitudeDegrees>51.5</LatitudeDegrees>
<LongitudeDegrees>0</LongitudeDegrees></Position></Trackpoint><Trackpoint><Time>2024-06-01T12:00:30Z</Time></Trackpoint>
<Trackpoint><Time>{TIMES[1]}</Time><Position><LatitudeDegrees>-33.25</LatitudeDegrees>
<LongitudeDegrees>151.5</LongitudeDegrees></Position></Trackpoint></Track></Lap></Activity></Activities>
</TrainingCenterDatabase>""".encode()
KML = f"""<kml><Placemark><gx:Track><when>{TIMES[0]}</when><when>{TIMES[1]}</when>
<gx:coord>0 51.5 9</gx:coord><gx:coord>151.5 -33.25 9</gx:coord></gx:Track></Placemark></kml>""".encode()
MARKS = f"""<kml><Placemark><TimeStamp><when>{TIMES[0]}</when></TimeStamp><Point><coordinates>0,51.5</coordinates>
</Point></Placemark><Placemark><Point><coordinates>1,1</coordinates></Point></Placemark><Placemark><Point><coordinates>
151.5,-33.25,9</coordinates></Point><TimeStamp><when>{TIMES[1]}</when></TimeStamp></Placemark></kml>""".encode()


def fit(points):
    """A definition of `record` as timestamp, position_lat and position_long, then a record with no fix, then these."""
    body = struct.pack("<BBBHB9B", 0x40, 0, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    body += struct.pack("<BIii", 0, 10**9, 2**31 - 1, 2**31 - 1)
    for time, *position in points:
        body += struct.pack("<BIii", 0, int(time) - 631_065_600, *(round(each / 180 * 2**31) for each in position))
    return struct.pack("<BBHI4s", 12, 16, 100, len(body), b".FIT") + body + bytes(2)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("data", [CLEAN, TCX, KML, MARKS, fit(POINTS)], ids=["gpx", "tcx", "kml", "marks", "fit"])
def test_every_format_gives_the_same_track(data, pack):
    np.testing.assert_allclose(read_track(BytesIO(pack(data)), pytest.fail), POINTS, rtol=0, atol=1e-7)


@pytest.mark.parametrize("write", [bytes, gzip.compress, lambda data: fit(read_track(BytesIO(data)))])
def test_wherever_a_track_is_cut_off_its_whole_points_are_used_with_a_warning(write):
    data = write(gpx((second * 61, (51.125 + second / 7, 1.375)) for second in range(30)))
    whole = read_track(BytesIO(data))
    for length in range(len(data) * 3 // 4, len(data) - 20, 7):
        track = read_track(BytesIO(data[:length]), (warnings := []).append)
        np.testing.assert_array_equal(track, whole[: len(track)])
        assert "cut off" in warnings[0]


def test_a_fit_file_with_too_many_values_is_refused(monkeypatch):
    monkeypatch.setattr("search.formats.fixes.MAX_FIT_VALUES", 100)
    with pytest.raises(UnreadableInput, match="more than 100 values"):
        read_track(BytesIO(fit(POINTS * 20)))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(st.integers(0, len(fit(POINTS)) - 1), st.integers(0, 255), max_size=3))
def test_a_damaged_fit_file_gives_a_track_or_a_clear_error(changes):
    try:
        track = read_track(BytesIO(bytes(changes.get(place, byte) for place, byte in enumerate(fit(POINTS)))))
    except UnreadableInput:
        return
    assert np.isfinite(track).all()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        b"\n " + CLEAN + b"\n\n",
        CLEAN.decode().encode("utf-16"),
        CLEAN.decode().replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        CLEAN.replace(b"T12", b"T14").replace(b"Z<", b"+02:00<"),
        CLEAN.replace(b"Z<", b"<"),
        CLEAN.replace(b"<time>", b"<time>\n  ").replace(b"</time>", b"\n</time>"),
        CLEAN.replace(b"-06-01T12:00:00Z", b"-6-1 12:0:0.0Z"),
        CLEAN.replace(b"<trk>", b"<metadata><time>2001-01-01T00:00:00Z</time></metadata><trk>") + bytes(2**21),
        CLEAN.replace(b"<trkseg>", b'<trkseg><trkpt/><trkpt lat="" lon=""><time>2001-01-01T00:00:00Z</time></trkpt>'),
        re.sub(rb"<(/?)(\w)", rb"<\1ns2:\2", CLEAN),
        gpx([(60, (-33.25, 151.5)), (30, (0, 0)), (40, ("nan", 5)), (0, (51.5, 0.0))]),
    ],
    ids=[
        *("clean", "windows", "padded", "utf-16", "latin-1", "zoned", "zoneless", "indented"),
        *("short", "filled", "empty points", "prefixed"),
        "unordered, with no fix",
    ],
)
def test_a_track_reads_alike_however_it_was_saved(data):
    np.testing.assert_array_equal(read_track(BytesIO(data)), POINTS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (CLEAN[:-40], "not valid GPX"),
        (CLEAN.replace(b"</trk>", b"</track>"), "not valid GPX"),
        (KML.replace(b"<gx:coord>0 51.5 9</gx:coord>", b""), "2 times for 1 positions"),
        (fit(POINTS)[:25], "not valid FIT"),
        (gzip.compress(CLEAN)[:10] + b"\xff" * 99, "gzip file is damaged"),
        (gzip.compress(b" " * 30_000_001, 1), "over the limit of 30 MB"),
        (gzip.compress(b"<a>" * 100), "nested"),
        (b"PK\3\4", "Unpack it"),
        (CLEAN.replace(b'lat="51.5"', b'lat="north"'), "not valid GPX"),
        (b"<kml/>", "holds no track"),
        (gpx([(0, (1, 1)), (0, (2, 2))]), "no times"),
        (b'<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>', "entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_track_that_cannot_be_used_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadableInput, match=cause):
        read_track(BytesIO(data))


def test_real_tracks_keep_each_point_that_has_a_time_of_its_own(shared_data):
    paths = sorted((shared_data / "formats").rglob("*.gpx"))
    assert len(paths) == 4
    for path in paths:
        points = path.read_text().split("<trkpt")[1:]
        times = {point.partition("<time>")[2][:19] for point in points} - {""}
        if len(times) == 1:
            with pytest.raises(UnreadableInput, match="all the same"):
                read_track(BytesIO(path.read_bytes()))
            continue
        track = read_track(BytesIO(path.read_bytes()))
        assert len(track) == len(times), path
        assert f'lat="{track[0, 1]:.3f}'[:-1] in points[0], path


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("2", 7200), ("+05:30", 19800), ("−3,5", -12600), ("UTC+2", 7200), ("-0:03:20", -200), ("+0200", 7200)],
)
def test_offsets_are_read_as_people_write_them(text, seconds):
    assert parse_offset(text) == seconds


@pytest.mark.parametrize("text", ["", "CET", "1:75", "nan", "120m", "9" * 30])
def test_an_unclear_offset_is_refused(text):
    with pytest.raises(UnreadableInput, match="not a clock offset"):
        parse_offset(text)


@settings(derandomize=True, max_examples=50)
@given(st.integers(-(10**9), 10**9))
def test_an_offset_reads_back_as_it_is_shown(seconds):
    assert parse_offset(format_offset(seconds)) == seconds
