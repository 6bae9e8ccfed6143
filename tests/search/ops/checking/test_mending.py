import os
from io import StringIO
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from geo.locate.locating import locate
from search.collection import rescan
from search.collection.removal import bin_photos
from search.collection.uploads import start_upload, store_upload
from search.engine.previews import preview_path, thumbnail_path
from search.jobs import request_mending, request_refresh
from search.models import Features, IndexEntry, IndexPart, Photo, PhotoFile, Source
from search.ops.checking import tasks
from search.ops.checking.checks import (
    FEATURES,
    INDEX,
    KEPT_ASIDE,
    ORPHAN,
    OWN_ORIGINAL,
    PREVIEW,
    THUMBNAIL,
    USERS_ORIGINAL,
    find_problems,
)
from tests.pictures import picture, write_picture


def counts(**options):
    return {problem: len(subjects) for problem, subjects in find_problems(**options).items()}


def flip_last_byte(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


def test_whatever_is_derived_is_found_when_broken_and_made_again(add, run_jobs, home, tmp_path):
    for seed in range(5):
        write_picture(tmp_path / f"{seed}.jpg", seed)
    add(tmp_path)
    assert counts(deep=True) == {}
    a, b, c, d, e = Photo.objects.values_list("pk", flat=True)

    def derived():
        features = {pk: bytes(data) for pk, data in Features.objects.values_list("pk", "data")}
        return features, {path: path.read_bytes() for path in home.glob("previews/*/*")}

    before = derived()
    preview_path(a).unlink()
    os.truncate(preview_path(b), preview_path(b).stat().st_size // 2)
    Features.objects.filter(pk=c).delete()
    Features.objects.filter(pk=d).update(data=before[0][d][:100])
    IndexEntry.objects.filter(photo=e).delete()
    thumbnail_path(e).write_bytes(b"rubbish")
    flip_last_byte(home / "index" / IndexPart.objects.filter(kind="segment")[0].name / "ids.npy")
    assert counts(deep=False) == {PREVIEW: 1, FEATURES: 2}
    assert counts(deep=True) == {PREVIEW: 2, FEATURES: 3, THUMBNAIL: 1, INDEX: 1}

    job = request_mending()
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.counts["mended"], counts(deep=True)) == ("done", 5, {})
    assert derived() == before


def test_one_wrong_bit_in_a_preview_or_in_features_is_found_and_mended(collection, run_jobs, town):
    def flipped(data):
        middle = len(data) // 2
        return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]

    photo = Photo.objects.get(name="heron-library-3.jpg")
    preview, features = preview_path(photo.pk).read_bytes(), bytes(photo.features.data)
    thumbnail = thumbnail_path(photo.pk)
    thumbnail.write_bytes(flipped(thumbnail.read_bytes()))
    preview_path(photo.pk).write_bytes(flipped(preview))
    Features.objects.filter(pk=photo.pk).update(data=flipped(features))
    assert counts(deep=True) == {PREVIEW: 1, THUMBNAIL: 1, FEATURES: 1}
    assert locate((town / "queries/query-2.jpg").read_bytes(), name="", public_only=True).status == "located"
    request_mending()
    run_jobs()
    assert (preview_path(photo.pk).read_bytes(), bytes(Features.objects.get(pk=photo.pk).data)) == (preview, features)


def test_preview_is_not_made_from_a_file_that_now_shows_something_else(add, run_jobs, tmp_path):
    add(write_picture(tmp_path / "a.jpg", 1))
    preview_path(Photo.objects.get().pk).unlink()
    write_picture(tmp_path / "a.jpg", 2)
    job = request_mending()
    run_jobs()
    assert "original is missing or changed" in job.notes.get().cause
    assert counts(deep=True) == {PREVIEW: 1, USERS_ORIGINAL: 1}


def test_preview_is_made_again_though_an_older_decoder_gave_other_pixels(add, run_jobs, tmp_path):
    add(write_picture(tmp_path / "a.jpg", 1))
    PhotoFile.objects.update(pixels_digest="0" * 32)
    preview_path(Photo.objects.get().pk).unlink()
    request_mending()
    run_jobs()
    assert counts(deep=True) == {}


def test_damaged_upload_is_an_error_that_only_a_deep_check_sees(db, run_jobs):
    path = store_upload(source := start_upload("", public=False), SimpleUploadedFile("a.jpg", picture(1)))
    rescan(source)
    run_jobs()
    flip_last_byte(path)
    call_command("check", stdout=(output := StringIO()))
    with pytest.raises(CommandError) as refusal:
        call_command("check", "--deep", stdout=output)
    assert refusal.value.returncode == 1
    assert f"error: {OWN_ORIGINAL.what}: 1." in output.getvalue()
    assert str(path) in output.getvalue()


def test_derived_orphans_are_deleted_possible_originals_set_aside_and_the_rest_left(add, run_jobs, home, tmp_path):
    add(write_picture(tmp_path / "a.jpg", 1))
    add(write_picture(home / "sources/2020/a.jpg", 3).parent)
    old_draft = f"previews/0/.{'0' * 16}.part"
    derived = ["previews/99/99999.jpg", "thumbnails/99/99999.jpg", f"index/{'0a' * 16}/ids.npy", old_draft]
    originals = ["sources/999/1/a.jpg", f"albums/{uuid4()}/uploads/1/a.jpg", f"contributions/{uuid4()}.data"]
    originals += [f"sources/{Source.objects.earliest('pk').pk}/a.jpg"]  # that source's photos are elsewhere
    others = ["notes.txt", "previews/0/mine.jpg", "sources/mine/a.jpg", f"previews/0/.{'1' * 16}.part"]
    others += ["previews/2019/777.jpg", "index/2019/a.jpg", "sources/2020/b.jpg"]
    for name in derived + originals + others:
        write_picture(home / name, 2)
    os.utime(home / old_draft, (0, 0))
    assert counts(deep=True) == {ORPHAN: len(derived + originals)}
    job = request_refresh()
    run_jobs()
    job.refresh_from_db()
    assert [name for name in derived + originals + others if (home / name).exists()] == others
    [aside] = (home / "set-aside").iterdir()
    kept = {str(path.relative_to(aside)): path.read_bytes() for path in aside.rglob("*") if path.is_file()}
    assert kept == dict.fromkeys(originals, picture(2))
    assert "4 unknown files or folders moved to set-aside/" in job.summary
    assert find_problems(deep=True) == {KEPT_ASIDE: [str(aside)]}


def test_a_large_collection_loses_the_preview_of_a_removal_that_was_cut_short(add, run_jobs, monkeypatch, tmp_path):
    monkeypatch.setattr(tasks, "_ALWAYS_SWEPT", 0)
    for seed in range(3):
        write_picture(tmp_path / f"{seed}.jpg", seed)
    add(tmp_path)
    ids = gone, binned, _ = list(Photo.objects.values_list("pk", flat=True))
    Photo.objects.filter(pk=gone).delete()
    bin_photos([binned])
    request_refresh()
    run_jobs()

    assert [preview_path(pk).exists() for pk in ids] == [False, True, True]
