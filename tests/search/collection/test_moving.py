import io
import shutil

import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from search.collection import rescan
from search.collection.moving import move_source
from search.collection.removal import remove_photos, work_at_stake
from search.common.errors import UnreadableInput
from search.models import Photo, PhotoFile, Source
from tests.pictures import write_picture


@pytest.fixture
def old(tmp_path):
    for seed, name in enumerate(["a.jpg", "in/a.jpg", "removed.jpg"]):
        write_picture(tmp_path / "old 50% é" / name, seed)
    (tmp_path / "old 50% é" / "list.csv").write_text("file\na.jpg\nin/a.jpg\nremoved.jpg\n")
    return tmp_path / "old 50% é"


@pytest.mark.parametrize("name", ["", "list.csv"])
def test_missing_source_is_offered_a_move_which_keeps_every_photo(add, run_jobs, curator, old, tmp_path, name):
    source = add(old / name).source
    remove_photos([Photo.objects.get(name="removed.jpg").pk])
    ids = set(Photo.objects.values_list("pk", flat=True))
    new = old.rename(tmp_path / "new_?")
    job = rescan(source)
    run_jobs()
    job.refresh_from_db()
    assert f"--move {source.pk} " in job.error + "".join(job.notes.values_list("cause", flat=True))
    assert "no longer there" in curator.get("/collection/").text
    with pytest.raises(UnreadableInput, match=f"--move {source.pk} "):
        add(old / name)

    assert curator.post(f"/api/v1/sources/{source.pk}/move/", {"path": str(new / name)}).status_code == 202
    run_jobs()
    assert set(Photo.objects.values_list("pk", flat=True)) == ids
    assert {file.path for file in PhotoFile.objects.all()} == set(new.rglob("*.jpg"))
    assert (Source.objects.get().path, Source.objects.get().name[:5]) == (new / name, "new_?")


def test_folder_moved_into_itself_and_saved_again(add, run_jobs, old, tmp_path):
    source = add(old).source
    ids = set(Photo.objects.values_list("pk", flat=True))
    aside = old.rename(tmp_path / "aside")
    old.mkdir()
    for path in aside.rename(old / "in").rglob("*.jpg"):
        Image.open(path).save(path, quality=92)
    move_source(source, old / "in")
    run_jobs()
    assert set(Photo.objects.values_list("pk", flat=True)) == ids


def test_wrong_place_is_refused_and_changes_nothing(add, old, tmp_path):
    source = add(old, public=True).source
    add(shutil.copytree(old, tmp_path / "copy"))
    write_picture(tmp_path / "other" / "a.jpg", 9)
    causes = {"other": "None of", ".": "None of", "nowhere": "No such", "copy/a.jpg": "not a folder", "copy": "already"}
    for place, cause in causes.items():
        with pytest.raises(UnreadableInput, match=cause):
            move_source(source, tmp_path / place)
    assert Source.objects.get(pk=source.pk).path == old


def test_work_on_photos_that_another_source_holds_is_not_at_stake(add, old):
    folder = add(old).source
    Photo.objects.update(corrections={"position": None})
    assert work_at_stake([folder]).endswith(": 3 corrected positions.")
    table = add(old / "list.csv").source
    assert (work_at_stake([folder]), "3 corrected" in work_at_stake([folder, table])) == ("", True)


def test_command_says_what_a_removal_discards_and_a_person_can_decline(add, old, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    add(old)
    Photo.objects.update(corrections={"added_tags": ["mine"]})
    monkeypatch.setattr("sys.stdin", Terminal("\n"))
    monkeypatch.setattr("sys.stdout", Terminal())
    with pytest.raises(CommandError, match="Nothing was removed"):
        call_command("remove", str(old), stderr=(said := io.StringIO()))
    assert ("3 retagged photos" in said.getvalue(), Photo.objects.count()) == (True, 3)
