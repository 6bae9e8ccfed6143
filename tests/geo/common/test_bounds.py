import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geo.common.bounds import Bounds, parse_bounds
from search.common.errors import UnreadableInput


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.floats(-400, 400), st.floats(-80, 79), st.floats(0.01, 1), st.floats(0.01, 1))
def test_searchable_boxes_are_lawful_and_cover_the_whole(west, south, width, height):
    whole = Bounds.normalised(west, south, west + width, south + height)
    boxes = whole.searchable()
    assert all(-180 <= box.west < box.east <= 180 and 100 <= box.area_m2 <= 400e6 for box in boxes)
    assert sum(box.area_m2 for box in boxes) == pytest.approx(whole.area_m2, rel=0.01)


def test_an_area_across_longitude_180_may_be_written_either_way():
    assert parse_bounds("179.9,-17,-179.9,-16") == parse_bounds("-180.1,-17,-179.9,-16") == (179.9, -17, 180.1, -16)


@pytest.mark.parametrize("text", ["", "1,2,3", "0,52,1,51", "nan,1,2,3", "0,1,inf,2", "0,80,1,95"])
def test_a_bad_area_is_explained(text):
    with pytest.raises(UnreadableInput, match="west,south,east,north"):
        parse_bounds(text)
