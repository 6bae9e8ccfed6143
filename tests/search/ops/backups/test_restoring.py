import json
import os
import threading
import tracemalloc

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from search.collection import rescan
from search.collection.removal import bin_photos, remove_photos
from search.collection.uploads import start_upload, store_uploads
from search.common.errors import UnreadableInput
from search.common.storage import file_digest
from search.models import Photo, Source
from search.ops.backups import restoring
from search.ops.backups.making import Contents, back_up
from search.ops.backups.restoring import restore
from tests.pictures import picture

pytestmark = pytest.mark.django_db(transaction=True)


def upload(run_jobs, *seeds):
    source = start_upload("Sent", public=True)
    store_uploads(source, [SimpleUploadedFile(f"é {seed}%.jpg", picture(seed)) for seed in seeds])
    rescan(source)
    run_jobs()


def rows(backup):
    tables = {path.name: [*map(json.loads, path.read_text().splitlines())] for path in (backup / "tables").iterdir()}
    for row in tables["search.photowords.jsonl"]:  # PostgreSQL gives the terms back in quotes
        row[1] = set(row[1].replace("'", "").split())
    return tables


def test_moving_to_postgresql_and_back_keeps_every_row_file_and_answer(
    collection, town, home, run_jobs, curator_user, cli, postgresql, tmp_path
):
    from geo.locate.locating import locate
    from geo.locate.serializers import AnswerSerializer

    upload(run_jobs, 1, 2)
    with transaction.atomic():
        bin_photos([binned := Photo.objects.latest("pk").pk])
    (home / os.fsdecode(b"a new kind of file \xff")).write_text("kept")
    query = town / "queries" / "query-1.jpg"
    expected = AnswerSerializer(locate(query.read_bytes(), name=query.name, public_only=False)).data
    first, before = back_up(tmp_path / "first")
    assert before.left_out == {str(town / "reference.csv"): 36}

    cli.env |= {"DATABASE_URL": postgresql, "VISEARCH_THREADS": "1"}  # as here, so that rounding is the same
    assert (restored := cli("restore", first)).returncode == 0, restored.stderr
    assert str(town / "reference.csv") in cli("backup", tmp_path / "second").stdout
    del cli.env["DATABASE_URL"]
    cli.env["VISEARCH_HOME"] = str(tmp_path / "third home")
    cli.home = tmp_path / "third home"
    assert (restored := cli("restore", tmp_path / "second")).returncode == 0, restored.stderr

    assert rows(tmp_path / "second") == rows(first)
    assert cli.sql("SELECT seq FROM sqlite_sequence WHERE name = 'search_photo'") == [(binned,)]
    assert (cli.home / os.fsdecode(b"a new kind of file \xff")).read_text() == "kept"
    [(sent,)] = cli.sql("SELECT path FROM search_photofile WHERE path LIKE '% 1%25.jpg'")
    assert sent.startswith("sources/")
    assert next(cli.home.glob("sources/*/1/é 1%.jpg")).read_bytes() == picture(1)
    answer = json.loads(cli("locate", query, "--format", "jsonl").stdout)
    assert answer["location"] == json.loads(json.dumps(expected["location"]))
    assert answer["status"] == "located"
    assert (
        cli("find", "heron", "--format", "jsonl").stdout.count("\n")
        == Photo.objects.filter(title__contains="Heron").count()
    )


def test_backup_is_of_one_moment_and_holds_up_no_writer(run_jobs, tmp_path):
    upload(run_jobs, 1, 2)
    ids = list(Photo.objects.values_list("pk", flat=True))

    def change():
        remove_photos(ids[:1])
        Source.objects.create(name="Later")
        connection.close()

    def meanwhile(stage, done, total):
        if (stage, done) == ("Copying the database", 0):
            (writer := threading.Thread(target=change)).start()
            writer.join()

    backup, contents = back_up(tmp_path, meanwhile)
    assert (Photo.objects.count(), Source.objects.count()) == (1, 2)
    assert (contents.photos, contents.tables["search.source"]["rows"]) == (2, 1)
    assert sorted(int(path.stem) for path in backup.glob("files/previews/*/*")) == sorted(ids)
    assert len(list(backup.glob("files/sources/*/*/*.jpg"))) == 2


def test_nothing_is_overwritten_and_a_bad_backup_is_refused(home, cli, tmp_path):
    (home / "note").write_text("one")
    backup, _ = back_up(tmp_path / "backup")
    for target, cause in ((backup, "exists already"), (home / "inside", "inside the data folder")):
        with pytest.raises(UnreadableInput, match=cause):
            back_up(target)
    with pytest.raises(UnreadableInput, match="in use already"):
        restore(backup)
    with pytest.raises(UnreadableInput, match="not a backup"):
        restore(tmp_path)

    (backup / "files" / "note").write_text("two")
    assert "damaged, so nothing was restored" in cli("restore", backup).stderr
    (cli.home / "note").write_text("mine")
    assert "has files in it" in cli("restore", backup).stderr

    contents = Contents.read(backup)
    contents.migrations.append(("search", "from_the_future"))
    contents.write(backup)
    with pytest.raises(UnreadableInput, match="newer version"):
        restore(backup)


@pytest.mark.parametrize("fault", ["list cut short", "list lost", "file lost", "name outside"])
def test_a_backup_whose_list_is_wrong_is_refused(home, tmp_path, monkeypatch, fault):
    (home / "note").write_text("one")
    backup, contents = back_up(tmp_path / "backup")
    checksums = backup / "checksums.txt"
    if fault == "list cut short":
        checksums.write_text("".join(checksums.read_text().splitlines(keepends=True)[:-1]))
    elif fault == "name outside":
        (tmp_path / "beside").write_text("one")
        checksums.write_text(checksums.read_text().replace("files/note", "files/../../beside"))
        contents.digests["checksums.txt"] = file_digest(checksums)
        contents.write(backup)
    else:
        (checksums if fault == "list lost" else backup / "files" / "note").unlink()
    monkeypatch.setattr(restoring, "_refuse_to_overwrite", lambda: None)

    with pytest.raises(UnreadableInput, match="Files missing or changed: 1,"):
        restore(backup)


def test_a_backup_holds_nothing_in_memory_for_each_file(home, tmp_path):
    count, held = 1500, []
    for number in range(count):
        (folder := home / "many" / str(number % 30)).mkdir(parents=True, exist_ok=True)
        (folder / str(number)).touch()

    def measure(stage, done, total):
        if total >= count and done == 0:
            tracemalloc.start()
        elif total >= count and done == total - 1:
            held.append(tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/search/*")]))
            tracemalloc.stop()

    back_up(tmp_path, measure)

    assert [len(snapshot.traces) < count / 10 for snapshot in held] == [True, True]
