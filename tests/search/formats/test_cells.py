import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.formats.cells import cell_to_path, guard, join_tags, path_to_cell, split_tags, unguard
from search.formats.text import unique_tags

seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_becomes_text(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-0.125", "-1e-05", "+44", "<b>x</b>", "'s-Hertogenbosch"])
def test_numbers_and_plain_text_are_left_alone(text):
    assert guard(text) == text


@seeded
@given(st.text("'=-+@ \t1.a"))
def test_guarding_can_be_undone(text):
    assert unguard(guard(text)) == text


@seeded
@given(st.lists(st.text('ab;,|" ')).map(unique_tags))
def test_any_tags_read_back(tags):
    assert split_tags(join_tags(tags)) == tags


@pytest.mark.parametrize("path", ["/x/café.jpg", os.fsdecode(b"/x/caf\xe9.jpg"), "/x/a\n.jpg", "/x/100%25.jpg"])
def test_any_path_reads_back(path):
    assert cell_to_path(path_to_cell(path).encode().decode(), Path("/elsewhere")) == Path(path)
