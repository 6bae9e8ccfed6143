from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from geo.models import LandmarkLabel
from search.collection import rescan
from search.models import Photo


def words(photo):
    photo.refresh_from_db()
    return photo.title, photo.date, photo.year, photo.taken, photo.tags


def test_an_edit_outlasts_a_rescan_and_is_undone_as_one(desk, photo, collection, run_jobs, visitor):
    before = words(one := photo("heron-library-1"))
    decision = desk.decide("photos/edit", photo_ids=[one.pk], title="<b>Tram</b>", date="1920s", tags=["Snow", "snow"])
    rescan(collection)
    run_jobs()
    assert words(one) == ("<b>Tram</b>", "1920s", 1924, None, ["snow"])
    page = visitor.get(f"/photos/{one.pk}/").text
    assert ("&lt;b&gt;Tram" in page, "1920 to 1929" in page, "Edit" in page) == (True, True, False)
    assert visitor.get("/api/v1/photos/", {"q": "tram 1925"}).json()["count"] == 1
    desk.undo(decision)
    assert words(one) == before


@pytest.mark.parametrize(
    ("typed", "stored", "shown"),
    [
        ("1905", ("1905", 1905, None), "1905<"),
        ("before 1914", ("before 1914", 1913, None), "1913 or earlier"),
        ("15 June 1923", ("15 June 1923", 1923, datetime(1923, 6, 15, tzinfo=UTC)), "15 June 1923<"),
        ("2001-02-03 14:05", ("", 2001, datetime(2001, 2, 3, 14, 5, tzinfo=UTC)), "3 February 2001, 14:05"),
        ("n.d.", ("", None, None), "<dt>Date"),
    ],
)
def test_a_date_is_shown_no_more_exactly_than_it_was_given(desk, photo, curator, typed, stored, shown):
    desk.decide("photos/edit", photo_ids=[(one := photo("heron-library-1")).pk], date=typed)
    page = curator.get(f"/photos/{one.pk}/").text
    assert words(one)[1:4] == stored
    assert (shown in page) == bool(stored[1])
    assert "00:00" not in page


def test_a_date_that_is_not_understood_is_kept_and_said_to_be(desk, photo):
    decision = desk.decide("photos/edit", photo_ids=[(one := photo("heron-library-1")).pk], date="Edwardian")
    assert (words(one)[1:3], "cannot be sorted" in decision["summary"]) == (("Edwardian", None), True)
    assert desk.post("photos/edit", photo_ids=[one.pk]).status_code == 400


def test_the_command_edits_and_undoes(photo, curator_user):
    before = words(one := photo("heron-library-1"))
    call_command("edit", str(one.pk), "--title", "", "--tags", "tram; snow", stdout=(out := StringIO()))
    assert (words(one)[0], words(one)[4]) == ("", ["tram", "snow"])
    assert out.getvalue() == "Edited heron-library-1.jpg: no title; tags “tram, snow”\n"
    call_command("edit", str(one.pk), "--undo", stdout=out)
    assert words(one) == before
    with pytest.raises(CommandError, match="left to undo"):
        call_command("edit", str(one.pk), "--undo")


def test_a_placeholder_title_heads_no_answer_and_names_no_landmark(desk, ask, refresh):
    everything = list(Photo.objects.values_list("pk", flat=True))
    desk.decide("photos/edit", photo_ids=everything, title="Unidentified Building", tags=[])
    refresh()
    answer = ask(2)
    assert (answer["status"], answer["title"], answer["landmarks"]) == ("located", None, [])
    assert set(LandmarkLabel.objects.values_list("name", flat=True)) == {""}
