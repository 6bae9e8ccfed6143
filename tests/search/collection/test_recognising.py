import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from PIL import ExifTags, Image

from search.collection import rescan
from search.collection.effective import update_photos
from search.collection.removal import bin_photos, remove_photos, remove_source, restore_photos
from search.collection.uploads import start_upload, store_uploads
from search.engine.previews import preview_pixels, thumbnail_path
from search.jobs import request_refresh
from search.jobs.bookmarks import drop_bookmarks
from search.models import Photo, Picture, Source
from tests.pictures import picture, write_picture

CLEARED = {"position": None, "position_source": "", "added_tags": ["mine"]}


def save_again(path, to=None, change=lambda image: image, *, taken=None, **options):
    with Image.open(path) as image:
        exif, changed = image.getexif(), change(image.copy())
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:03:25 {taken}"
    (to := to or path).parent.mkdir(exist_ok=True)
    changed.save(to, **{"quality": 92, "exif": exif} | options)
    return to


def halved(image):
    return image.reduce(2)


def with_passer_by(image):
    image.paste("black", (80, 60, 84, 70))
    return image


def correct():
    Photo.objects.update(corrections=CLEARED)
    update_photos(Photo.objects.values_list("pk", flat=True))


def shown():
    return list(Photo.objects.order_by("pk").values_list("latitude", "tags"))


@pytest.fixture
def path(add, tmp_path):
    """Of the only photo, in a public folder."""
    path = write_picture(tmp_path / "old" / "a.jpg", 1, gps=(48, 2))
    add(path.parent, public=True)
    return path


@pytest.fixture(params=["for good", "to the bin"])
def removed(request, path):
    with transaction.atomic():
        (remove_photos if request.param == "for good" else bin_photos)([Photo.objects.get().pk])
    return path


def test_removal_follows_the_picture(add, removed, tmp_path):
    def stays_out(folder):
        assert (add(folder, public=True).counts, Photo.objects.count()) == ({"removed": 1}, 0)

    stays_out(save_again(removed).parent)
    stays_out(save_again(removed, change=lambda image: image.rotate(90, expand=True), exif=b"").parent)
    save_again(removed, removed.with_name("b.webp"), halved)
    removed.unlink()
    stays_out(removed.parent)
    stays_out(folder := removed.parent.rename(tmp_path / "renamed"))
    for source in Source.objects.all():
        remove_source(source)
    stays_out(save_again(folder / "b.webp", tmp_path / "export" / "c.png").parent)


def test_removal_outlives_its_source(add, run_jobs, removed):
    remove_source(Source.objects.get())
    run_jobs()
    assert add(save_again(removed).parent).counts == {"removed": 1}


def test_removing_a_spare_copy_does_not_shut_out_the_one_that_was_kept(add, path):
    add(save_again(path, path.with_name("small.jpg"), halved).parent)
    remove_photos([Photo.objects.get(name="small.jpg").pk])
    remove_source(Source.objects.get())
    add(path.parent)
    assert Photo.objects.get().name == "a.jpg"


def test_private_copy_does_not_let_a_removed_picture_become_public_again(add, path, tmp_path):
    private = save_again(path, tmp_path / "private" / "b.jpg")
    add(private.parent)
    remove_photos([Photo.objects.get(public=True).pk])
    assert add(save_again(private, tmp_path / "new" / "c.jpg").parent, public=True).counts == {"removed": 1}


def test_next_frame_is_not_taken_for_a_removed_photo(add, removed):
    assert add(save_again(removed, change=with_passer_by).parent).counts == {"added": 1}


def test_frames_that_look_the_same_are_told_apart_by_the_clock_but_not_by_its_zone(add, path):
    add(save_again(path, taken="10:00:00").parent)
    remove_photos([Photo.objects.get().pk])
    save_again(path, path.with_name("abroad.jpg"), quality=80, taken="15:30:00")
    save_again(path, path.with_name("next.jpg"), quality=85, taken="10:00:01")
    add(path.parent)
    assert Photo.objects.get().name == "next.jpg"


def test_upload_brings_a_removed_picture_back_only_by_itself(run_jobs, path):
    def upload(*seeds):
        source = start_upload("", public=False)
        store_uploads(source, [SimpleUploadedFile(f"{seed}.jpg", picture(seed)) for seed in seeds])
        rescan(source)
        run_jobs()
        return sorted(Photo.objects.values_list("name", flat=True))

    remove_photos([Photo.objects.get().pk])
    assert upload(1, 2) == ["2.jpg"]
    assert upload(1) == ["1.jpg", "2.jpg"]


def test_photo_saved_again_keeps_its_id_and_corrections_and_shows_the_new_pixels(add, path):
    correct()
    old_thumbnail = thumbnail_path(pk := Photo.objects.get().pk).read_bytes()
    assert add(save_again(path, change=halved).parent).counts == {"updated": 1}
    assert (Photo.objects.get(pk=pk).width, preview_pixels(pk).shape[1], shown()) == (80, 80, [(None, ["mine"])])
    assert thumbnail_path(pk).read_bytes() != old_thumbnail


def test_undone_removal_brings_back_what_the_file_now_holds(add, path):
    bin_photos([pk := Photo.objects.get().pk])
    add(save_again(path, change=halved).parent)
    restore_photos([pk])
    assert (Photo.objects.get().width, preview_pixels(pk).shape[1]) == (80, 80)


def test_copy_takes_over_corrections_and_the_next_frame_does_not(add, path, tmp_path):
    correct()
    add(save_again(path, tmp_path / "export" / "b.jpg", halved).parent)
    add(save_again(path, tmp_path / "burst" / "c.jpg", with_passer_by).parent)
    assert shown() == [(None, ["mine"]), (None, ["mine"]), (48, [])]


def test_private_file_saved_again_never_changes_what_a_public_one_shows(add, path, tmp_path):
    add(shutil.copytree(path.parent, tmp_path / "private"))
    add(save_again(tmp_path / "private" / "a.jpg", change=halved).parent)
    assert dict(Photo.objects.values_list("public", "width")) == {True: 160, False: 80}


def test_corrections_wait_for_a_file_that_moves_to_another_source(add, path, tmp_path):
    correct()
    away = path.rename(tmp_path / "a.jpg")
    write_picture(path, 2, gps=(10, 10))
    assert add(path.parent).counts == {"added": 1, "gone": 1}
    add(save_again(away, tmp_path / "sorted" / "b.jpg").parent)
    assert shown() == [(10, []), (None, ["mine"])]


def test_removing_a_source_leaves_no_sketch_of_its_photos(run_jobs, path):
    remove_source(Source.objects.get())
    run_jobs()
    assert not Picture.objects.exists()


def as_before_sketches():
    Picture.objects.all().delete()
    drop_bookmarks()


def test_corrections_from_before_sketches_follow_the_picture(add, path):
    correct()
    as_before_sketches()
    assert add(save_again(path).parent).counts == {"updated": 1}
    assert shown() == [(None, ["mine"])]


def test_removal_from_before_sketches_follows_the_picture(add, run_jobs, removed, tmp_path):
    as_before_sketches()
    request_refresh()
    run_jobs()
    assert add(save_again(removed, tmp_path / "export" / "b.jpg").parent).counts == {"removed": 1}


def test_removal_from_before_sketches_holds_for_a_file_that_has_changed_since(add, removed):
    as_before_sketches()
    job = add(save_again(removed).parent)
    assert job.counts == {"removed": 1}
    assert "bring it back" in job.notes.get().cause
