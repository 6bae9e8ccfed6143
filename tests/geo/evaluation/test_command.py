import json
import re
import shutil
from pathlib import Path

import pytest
from django.core.management import load_command_class

from search.lab.retrieval.methods import METHODS


@pytest.fixture
def ranked_set(town, tmp_path):
    """Two squares of the town, with one query whose box shows the middle of its landmark."""
    folder = tmp_path / "ranked"
    shutil.copytree(town / "queries", folder / "queries")
    (folder / "reference").mkdir()
    for photo in [*town.glob("reference/twinspire*"), *town.glob("reference/weavers*")]:
        shutil.copy(photo, folder / "reference")
    abbey = sorted(photo.name for photo in town.glob("reference/twinspire*"))
    query = {"file": "query-3.jpg", "box": [160, 80, 480, 420], "easy": abbey[1:], "hard": abbey[:1], "junk": []}
    (folder / "truth.json").write_text(json.dumps([query]))
    return folder


def test_sets_are_measured_together_in_a_home_that_can_be_used_again(cli, town, ranked_set, tmp_path):
    cli.env["DATABASE_URL"] = f"sqlite:///{tmp_path / 'users.sqlite3'}"
    cli.env["TMPDIR"] = str(tmp_path)
    home, report = tmp_path / "kept", tmp_path / "report.html"
    first = cli("evaluate", town, ranked_set, "--json", "--home", home, "--report", report)
    assert first.returncode == 0, first.stderr
    summary = json.loads(first.stdout)
    places, ranked = (photo_set["figures"] for photo_set in summary["sets"])
    assert summary["photos"] == 36
    assert [(places[key]["count"], places[key]["total"]) for key in ("located", "uncovered_located")] == [
        (6, 6),
        (0, 2),
    ]
    assert [ranked[key]["value"] for key in ("map_medium", "map_hard", "view_purity", "view_coverage")] == [100] * 4
    assert report.read_text().count("image/svg+xml") == 3

    previews = {path: path.stat().st_mtime_ns for path in home.glob("previews/*/*")}
    second = cli("evaluate", town, "--home", home)
    assert re.search(r"Recall at 25 m +100.0% \(6/6\)", second.stdout), second.stderr
    assert Path(second.stdout.rpartition("Report: ")[2].strip()).is_relative_to(tmp_path)
    assert {path: path.stat().st_mtime_ns for path in home.glob("previews/*/*")} == previews != {}
    assert not cli.home.exists()
    assert not (tmp_path / "users.sqlite3").exists()


def test_a_folder_with_other_files_is_not_taken_for_a_home(cli, town, tmp_path):
    (tmp_path / "visearch.sqlite3").write_text("mine")
    result = cli("evaluate", town, "--home", tmp_path)
    assert (result.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["visearch.sqlite3"])
    assert "holds other files" in result.stderr


def test_a_report_that_cannot_be_written_is_refused_before_indexing(cli, town, tmp_path):
    result = cli("evaluate", town, "--home", tmp_path / "home", "--report", tmp_path / "absent" / "report.html")
    assert "The report cannot be written" in result.stderr
    assert not (tmp_path / "home").exists()


def test_methods_are_measured_without_a_data_folder_or_figures_of_confidence(cli, town, ranked_set, tmp_path):
    report = tmp_path / "report.html"
    result = cli("evaluate", "--method", "spatial,vlad", town, ranked_set, "--json", "--report", report)
    assert result.returncode == 0, result.stderr
    sets = json.loads(result.stdout)["sets"]
    assert [each["method"] for each in sets] == ["spatial", "spatial", "vlad", "vlad"]
    places, ranked = (each["figures"] for each in sets[:2])
    assert list(places) == ["recall_25m", "best_guess", "query_ms", "describe_ms", "photo_kb"]
    assert (places["best_guess"]["count"], list(ranked)[:2]) == (6, ["map_medium", "map_hard"])
    assert "ranked, by vlad" in report.read_text()
    assert not cli.home.exists()


def test_help_lists_every_method():
    text = load_command_class("geo", "evaluate").create_parser("visearch", "evaluate").format_help()
    rows = text.partition("\nmethods:\n")[2].splitlines()
    assert sorted(name.strip() for row in rows for name in row.partition(":")[2].split(",")) == sorted(METHODS)


def test_an_unknown_method_lists_the_names(cli, town):
    result = cli("evaluate", town, "--method", "bow", "--method", "magic")
    assert result.returncode == 1
    assert re.search(r"no method “magic”.*\n  vlad .*\n  medial .*\n  spectral ", result.stderr, re.DOTALL)


def test_a_method_takes_no_home(cli, town, tmp_path):
    result = cli("evaluate", town, "--method", "bow", "--home", tmp_path / "home")
    assert (result.returncode, "takes no --home" in result.stderr) == (1, True)
