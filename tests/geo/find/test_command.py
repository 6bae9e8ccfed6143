import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from search.formats.dates import date_columns, partial_date
from search.models import Photo


def find(*arguments):
    out, err = StringIO(), StringIO()
    call_command("find", *map(str, arguments), stdout=out, stderr=err)
    return out.getvalue().splitlines(), err.getvalue()


def records(*arguments):
    return [json.loads(line) for line in find(*arguments, "--format", "jsonl")[0]]


def date(name, text, **more):
    Photo.objects.filter(name=name).update(**date_columns(partial_date(text), None), **more)


def test_it_finds_private_photos_best_first_with_their_files(collection, town):
    date("heron-library-2.jpg", "c. 1910", title="Tram\x1b[2J", shelf_mark="PH/12", public=False)
    date("heron-library-3.jpg", "1890s", tags=["tram"])
    first, second = records("tram")
    assert (first["file"], first["date"]) == (str(town / "reference/heron-library-2.jpg"), "c. 1910")
    assert (second["landmark"], second["by_looks"]) == ("Heron Library", False)
    assert records("tram", "--order", "oldest") == [second, first]
    assert records("--to", 1900, "--source", collection.pk, "--bbox", "-180,-90,180,90") == [second]
    assert records("tram", "--picture", town / "queries/query-2.jpg", "--from", 1905) == [first]
    (heading, line), remark = find("tram", "--top", 1)
    assert heading.split() == ["ID", "Date", "Shelf", "mark", "Title", "File"]
    assert ("PH/12" in line, "\x1b" in line, "first 1" in remark) == (True, False, True)
    assert find("penguin") == ([], "No photo was found.\n")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("--top 0", "at least 1"), ("--source 9", "no source 9"), ("--bbox 1", "west"), ("--picture lost", "lost")],
)
def test_bad_options_are_refused_with_their_cause(db, bad, cause):
    with pytest.raises(CommandError, match=cause):
        find(*bad.split())


def test_a_landmarks_photos_come_by_year_and_hide_their_shelf_marks(collection, visitor):
    date("heron-library-2.jpg", "c. 1910", shelf_mark="PH/12")
    date("heron-library-3.jpg", "1890s")
    (library,) = visitor.get("/api/v1/landmarks/?q=heron").json()
    photos = visitor.get(f"/api/v1/landmarks/{library['id']}/").json()["photos"]
    assert [photo["date"] for photo in photos[:3]] == ["1890s", "c. 1910", ""]
    page = visitor.get(f"/landmarks/{library['id']}/").text
    assert page.index(">1890s<") < page.index(">c. 1910<")
    assert "PH/12" not in page + visitor.get("/api/v1/explore/photos/?everywhere=true").text
