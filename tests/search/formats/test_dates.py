from datetime import UTC, datetime

from hypothesis import example, given, settings
from hypothesis import strategies as st

from search.formats.dates import date_columns, stored_date
from search.formats.times import DateColumn

PIECES = ["c. ", "before ", "after ", "early ", "spring ", "June ", "1800", "1914", "1923", "06", "19th century"]
PIECES += ["1920s", " onwards", *"-/?[] ~", ".."]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join), st.sampled_from([None, 1, 6]))
@example("1923-1914", 6)
def test_any_date_keeps_its_text_and_spans_days_in_order_or_none(text, month_taken):
    dating = DateColumn.of([text]).dating(text)
    kept, first, last, year = date_columns(dating, month_taken and datetime(1914, month_taken, 1, tzinfo=UTC)).values()
    assert kept == text
    assert first.year <= year <= last.year if first else (last, year) == (None, None)
    assert first is None or first <= last
    stored = stored_date(kept, first, last)
    assert stored.edtf == dating.edtf if dating.first else bool(stored.edtf) == bool(first)
