import io
import json

import pytest
from django.core.management import CommandError, call_command

from search.models import Photo
from search.ops.accounts import find_api_token
from tests.pictures import write_picture


def output(*arguments):
    call_command(*arguments, stdout=(written := io.StringIO()))
    return written.getvalue()


def test_sample_is_searchable_when_add_returns_and_leaves_no_trace_when_removed(cli, town):
    assert cli("add", "--sample").returncode == 0
    assert (
        json.loads(cli("locate", town / "queries" / "query-1.jpg", "--format", "jsonl").stdout)["status"] == "located"
    )
    assert cli.sql("SELECT name, public FROM search_source") == [("Sample town (synthetic)", 1)]
    assert cli.sql("SELECT count(*) > 0 FROM search_edge") == [(1,)]

    assert cli("remove", "--sample").returncode == 0
    for file in filter(lambda path: path.is_file(), cli.home.rglob("*")):
        assert file.suffix not in (".jpg", ".csv", ".npy"), file
        assert not any(word in file.read_bytes().lower() for word in (b"amber", b"synthetic")), file


def test_add_names_each_failure_and_says_by_its_status_that_there_were_some(cli, tmp_path):
    write_picture(tmp_path / "good.jpg", 1, gps=(1, 2))
    (tmp_path / "bad.jpg").write_text("not a photo")
    result = cli("add", tmp_path)
    assert result.returncode == 3
    assert "failed: bad.jpg: This is not a JPEG" in result.stderr
    assert result.stderr.splitlines()[-1].startswith("visearch: Finished")
    assert result.stdout == f"{tmp_path.name}: 1 added, 1 failed.\nPhotos in the collection: 1\n"


def test_data_folder_may_have_any_name(cli, tmp_path):
    cli.env["VISEARCH_HOME"] = str(home := tmp_path / "données ?#%41")
    assert cli("refresh").returncode == 0
    assert (list(tmp_path.iterdir()), (home / "broker.sqlite3").exists()) == ([home], True)


def test_add_fails_when_nothing_could_be_added(cli, tmp_path):
    result = cli("add", tmp_path)
    assert (result.returncode, "No photos were found" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add"], "Name a photo"),
        (["add", ""], "Name a photo"),
        (["add", "/no/such/folder"], "No such file"),
        (["remove"], "Say what"),
        (["remove", "--photo", "9" * 30], "has no photo"),
        (["sources", "--public", "7"], "no source 7"),
        (["password"], "no curator yet"),
        (["worker", "--processes", "0"], "1 or more"),
    ],
)
def test_bad_arguments_get_a_message(db, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        call_command(*arguments)


def test_remove_with_one_mistake_removes_nothing(add, tmp_path):
    add(write_picture(tmp_path / "a.jpg", 1).parent)
    with pytest.raises(CommandError, match="Nothing was removed"):
        call_command("remove", str(tmp_path), str(tmp_path / "b.jpg"))
    assert Photo.objects.count() == 1


def test_sources_publishes_and_lists(add, tmp_path):
    source = add(write_picture(tmp_path / "a.jpg", 1).parent).source
    row = output("sources", "--public", source.pk).splitlines()[1]
    assert row.split() == [str(source.pk), "Folder", "everyone", "1", str(tmp_path)]
    assert Photo.objects.get().public


def test_password_reset_signs_browsers_out(curator, curator_user, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("short\nanother pass phrase\n"))
    with pytest.raises(CommandError, match="too short"):
        output("password")
    output("password", "curator")
    curator_user.refresh_from_db()
    assert curator_user.check_password("another pass phrase")
    assert curator.get("/api/v1/jobs/").status_code == 403


def test_token_belongs_to_the_curator(curator_user):
    assert find_api_token(output("token").strip()).user == curator_user
