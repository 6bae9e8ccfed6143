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
        gpx([(60, (-33.25, 151.5)), (30, (0, 0)), (40, ("nan", 5)), (0, (51.5, 0.0))]),
    ],
    ids=[
        *("clean", "windows", "padded", "utf-16", "latin-1", "zoned", "zoneless", "indented"),
        *("short", "filled"),
        "unordered, with no fix",
    ],
)
def test_a_track_reads_alike_however_it_was_saved(data):
    np.testing.assert_array_equal(read_track(BytesIO(data)), POINTS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (CLEAN[:-30], "not valid GPX"),
        (CLEAN.replace(b'lat="51.5"', b'lat="north"'), "not valid GPX"),
        (b"<kml/>", "no GPX track"),
        (gpx([(0, (1, 1)), (0, (2, 2))]), "no times"),
        (b'<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>', "entities"),
    ],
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
