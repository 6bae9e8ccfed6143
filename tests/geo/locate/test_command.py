import csv
import io
import json
import shutil

import pytest
from django.core.management import CommandError, call_command

from search.common.geometry import distance_m
from search.formats.manifest import read_manifest
from search.models import Photo, Revision


@pytest.fixture(autouse=True)
def one_thread_offline(settings):
    settings.VISEARCH_WORKERS = 1  # other threads cannot see into a test's transaction
    settings.VISEARCH_OFFLINE = True


@pytest.fixture
def query(town):
    return read_manifest(town / "queries.csv").rows[0]


def locate(*arguments):
    out = io.StringIO()
    call_command("locate", *map(str, arguments), stdout=out)
    return out.getvalue()


def answers(*arguments):
    return [json.loads(line) for line in locate(*arguments, "--format", "jsonl").splitlines()]


def test_a_private_collection_locates_a_photo(collection, query):
    Photo.objects.update(public=False)
    Revision.bump()
    [answer] = answers(query.path, "--top", 3)
    assert (answer["file"], answer["path"], answer["status"]) == (query.path.name, str(query.path), "located")
    place = answer["location"]
    assert distance_m((place["latitude"], place["longitude"]), query.metadata.position) < 100
    assert len(answer["similar"]) == 3


def test_every_format_gives_the_same_place(collection, query):
    place = answers(query.path)[0]["location"]
    [row] = csv.DictReader(io.StringIO(locate(query.path, "--format", "csv")))
    [feature] = json.loads(locate(query.path, "--format", "geojson"))["features"]
    assert [float(row["longitude"]), float(row["latitude"])] == [place["longitude"], place["latitude"]]
    assert feature["geometry"]["coordinates"] == [place["longitude"], place["latitude"]]
    assert f"located  {place['latitude']:.5f}, {place['longitude']:.5f}" in locate(query.path)


def test_a_bad_file_gives_an_error_answer_and_the_rest_go_on(collection, query, tmp_path, capsys):
    (tmp_path / "a.jpg").write_bytes(query.path.read_bytes()[:2000])
    shutil.copy(query.path, tmp_path / "b.jpg")
    with pytest.raises(CommandError, match="2 of 3 gave an error") as raised:
        call_command("locate", tmp_path / "gone.jpg", tmp_path, "--format", "jsonl")
    assert raised.value.returncode == 3
    out = capsys.readouterr().out
    gone, cut, whole = map(json.loads, out.splitlines())
    assert [gone["status"], cut["status"], whole["status"]] == ["error", "error", "located"]
    assert "No such file" in gone["error"]
    assert "cut off" in cut["error"]


@pytest.mark.django_db(transaction=True)
def test_many_threads_give_the_same_answers_in_order(collection, town, settings, capsys):
    quick_failures = [town / f"gone-{number}.jpg" for number in range(10)]
    paths = [town / "queries/query-2.jpg", town / "queries/query-1.jpg", *quick_failures]
    outputs = []
    for threads in (1, 2):
        settings.VISEARCH_WORKERS = threads
        with pytest.raises(CommandError, match="10 of 12"):
            call_command("locate", *paths, "--format", "jsonl")
        outputs.append([json.loads(line) for line in capsys.readouterr().out.splitlines()])
    assert outputs[0] == outputs[1]
    assert [answer["file"] for answer in outputs[1]] == [path.name for path in paths]


def test_a_hint_limits_the_search_and_may_be_negative(collection, query):
    assert answers(query.path, "--near", "-33.9,-70.6", "--radius", 500)[0]["reason"] == "nothing_in_hint"
    here = "{},{}".format(*query.metadata.position)
    assert answers(query.path, "--near", here, "--radius", 500)[0]["status"] == "located"


def test_a_box_limits_the_query_and_may_start_outside(collection, query):
    assert answers(query.path, "--box", "-5,-5,12,12")[0]["status"] == "unknown"


def test_users_text_stays_text(collection, query, tmp_path):
    Photo.objects.update(title="=1+1 [bold]x[/] \x1b[2J")
    Revision.bump()
    path = shutil.copy(query.path, tmp_path / "@[red]\x1b[31m.jpg")
    table = locate(path)
    assert "\x1b" not in table
    assert r"@[red]\x1b[31m.jpg" in table
    assert r"=1+1 [bold]x[/] \x1b[2J" in table
    [row] = csv.DictReader(io.StringIO(locate(path, "--format", "csv")))
    assert (row["file"][:2], row["title"][:5]) == ("'@", "'=1+1")


def test_it_says_when_it_works_on_sift_alone(collection, query, settings, tmp_path, capsys):
    settings.VISEARCH_MODEL_CACHE = settings.VISEARCH_WEIGHTS = tmp_path
    assert answers(query.path)[0]["status"] == "located"
    assert "SIFT alone" in capsys.readouterr().err


def test_an_empty_collection_says_so_and_fetches_nothing(db, query, capsys):
    assert answers(query.path)[0]["reason"] == "empty_collection"
    assert (
        capsys.readouterr().err
        == "The collection is empty. Add photos with `visearch add`, or guess with `visearch world install`.\n"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--near", "1,2"], "together"),
        (["--near", "95,2", "--radius", "5"], "beyond 90"),
        (["--near", "1,2", "--radius", "nan"], "above 0"),
        (["--box", "1,2,3"], "four numbers"),
        (["--top", "0"], "at least 1"),
        ([], "nothing to locate"),
    ],
)
def test_bad_options_are_refused_with_their_cause(tmp_path, options, cause):
    with pytest.raises(CommandError, match=cause):
        locate(tmp_path, *options)
