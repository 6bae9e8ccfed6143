import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.common.errors import UnreadableInput
from search.formats.coordinates import heading_or_none, parse_degrees, parse_position, split_pair

seeded = settings(derandomize=True, deadline=None)


@seeded
@given(st.floats(-180, 180))
def test_every_spelling_of_an_angle_reads_back(angle):
    minutes, seconds = divmod(abs(angle) * 3600, 60)
    degrees, minutes = divmod(int(minutes), 60)
    letter = "W" if angle < 0 else "E"
    for text in (
        repr(angle),
        f"{letter} {abs(angle):.9f}°",
        f"{degrees},{minutes + seconds / 60:.8f}{letter}",
        f"{degrees}°{minutes}′{seconds:.6f}″ {letter}",
        f"{degrees} deg {minutes}' {seconds:.6f}\" {letter}",
    ):
        assert parse_degrees(text, hemispheres="EW") == pytest.approx(angle, abs=1e-8)


@seeded
@given(st.text("0123456789.,-+eENSW°'\" ") | st.text())
def test_any_text_gives_a_place_on_the_globe_or_a_clear_error(text):
    try:
        position = parse_position(*split_pair(text))
    except UnreadableInput:
        return
    assert position is None or (abs(position.latitude) <= 90 and abs(position.longitude) <= 180)


@pytest.mark.parametrize("text", ["-33.5,151.25", "(-33.5, 151.25)", "-33,5; 151,25", "33°30'S 151°15'E"])
def test_a_pair_may_be_typed_in_several_ways(text):
    assert parse_position(*split_pair(text)) == (-33.5, 151.25)


def test_a_longitude_past_180_wraps():
    assert parse_position("10", "-182.8") == pytest.approx((10, 177.2))


@seeded
@given(st.floats())
def test_a_heading_is_below_360_or_absent(degrees):
    heading = heading_or_none(degrees)
    assert heading is None or 0 <= heading < 360
