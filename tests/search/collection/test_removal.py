import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from search.collection import add_paths, rescan
from search.collection.removal import remove_photos, remove_source
from search.collection.uploads import start_upload, store_uploads
from search.engine.previews import preview_path, thumbnail_path
from search.engine.snapshot import current_snapshot
from search.models import BinnedPhoto, Features, Job, Photo
from tests.pictures import picture, write_picture


def test_removed_photo_loses_its_previews_but_not_its_original(add, tmp_path):
    path = write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    pk = Photo.objects.get().pk
    derived = preview_path(pk), thumbnail_path(pk)
    remove_photos([pk])
    assert [file.exists() for file in (path, *derived)] == [True, False, False]


def test_removed_photo_stays_removed_when_rescanned_edited_moved_or_copied(add, tmp_path):
    path = write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    remove_photos([Photo.objects.get().pk])
    assert add(tmp_path).counts == {"removed": 1}
    write_picture(path, 1, gps=(3, 4))
    assert add(tmp_path).counts == {"removed": 1}
    path.rename(tmp_path / "b.jpg")
    assert add(tmp_path).counts == {"removed": 1}
    write_picture(tmp_path / "c.jpg", 1, gps=(3, 4))
    assert add(tmp_path).counts == {"removed": 2}
    assert not Photo.objects.exists()


def test_another_picture_at_a_removed_path_is_imported(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    remove_photos([Photo.objects.get().pk])
    write_picture(tmp_path / "a.jpg", 2)
    assert add(tmp_path).counts["added"] == 1


def test_naming_a_removed_photo_brings_it_back(add, tmp_path):
    path = write_picture(tmp_path / "a.jpg", 1)
    add(path)
    remove_photos([Photo.objects.get().pk])
    assert add(path).counts["added"] == 1


def test_source_removed_while_waiting_imports_nothing(db, run_jobs, tmp_path):
    [job] = add_paths([write_picture(tmp_path / "a.jpg", 1).parent], public=True)
    remove_source(job.source)
    run_jobs()
    assert not Photo.objects.exists()
    assert not Job.objects.filter(pk=job.pk).exists()


def test_removing_a_folder_leaves_it_even_if_it_lies_where_uploads_would(add, home, tmp_path):
    source = add(write_picture(tmp_path / "a.jpg", 1).parent).source
    own = write_picture(home / "sources" / str(source.pk) / "b.jpg", 2)
    remove_source(source)
    assert own.exists()


def stop_at(statement):
    def execute(run, sql, *rest):
        if sql.startswith(statement):
            raise KeyboardInterrupt
        return run(sql, *rest)

    return connection.execute_wrapper(execute)


@pytest.mark.parametrize(
    ("whole_source", "statement"),
    [
        (False, 'DELETE FROM "search_photofile"'),
        (False, 'DELETE FROM "search_binnedphoto"'),
        (True, 'DELETE FROM "search_photo" '),
        (True, 'SELECT "search_binnedphoto"'),
    ],
)
def test_removal_that_is_cut_short_is_finished_by_a_worker(db, run_jobs, home, whole_source, statement):
    store_uploads(source := start_upload("", public=False), [SimpleUploadedFile("a.jpg", picture(1))])
    rescan(source)
    run_jobs()
    thumbnail_path(pk := Photo.objects.get().pk)
    assert len(list(home.rglob("*.jpg"))) == 3
    with pytest.raises(KeyboardInterrupt), stop_at(statement):
        remove_source(source) if whole_source else remove_photos([pk])
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert [*home.rglob("*.jpg"), *home.rglob("*.npy"), *Features.objects.all(), *BinnedPhoto.objects.all()] == []
    assert current_snapshot() is None
