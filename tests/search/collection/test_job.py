import os
import shutil

import pytest
from PIL import Image

from search.collection import add_paths, rescan
from search.common.errors import UnreadableInput
from search.engine.previews import preview_path
from search.models import Job, Photo, Revision, Source
from tests.pictures import picture, write_picture
from tests.raws import raw_file

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="{},0N" exif:GPSLongitude="7,0E"/>
</rdf:RDF></x:xmpmeta>"""


def names():
    return sorted(Photo.objects.values_list("name", flat=True))


def ids():
    return dict(Photo.objects.values_list("name", "pk"))


def notes(job, level):
    return dict(job.notes.filter(level=level).values_list("file", "cause"))


def test_folder_is_imported_private_with_its_metadata_and_left_as_it_was(add, tmp_path):
    path = write_picture(tmp_path / "trip" / "a.jpg", 1, gps=(51, 2), title="The old harbour")
    before = path.read_bytes(), path.stat().st_mtime_ns
    job = add(tmp_path)
    photo = Photo.objects.get()
    assert (job.state, job.counts, job.done, job.total) == ("done", {"added": 1}, 0, 0)
    assert (photo.position, photo.position_source, photo.title) == ((51, 2), "camera", "The old harbour")
    assert (photo.width, photo.height, photo.public) == (160, 120, False)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert list(path.parent.iterdir()) == [path]


def test_only_a_rescan_that_finds_a_change_is_followed_by_a_refresh(add, tmp_path):
    def refreshes_after_adding():
        Job.objects.all().delete()
        add(tmp_path)
        return Job.objects.filter(kind="refresh").count()

    paths = [write_picture(tmp_path / name, seed) for seed, name in enumerate(["a.jpg", "50% é.jpg"])]
    assert [refreshes_after_adding(), refreshes_after_adding()] == [1, 0]
    paths[0].unlink()
    assert [refreshes_after_adding(), refreshes_after_adding()] == [1, 0]


def test_broken_photos_are_named_and_the_rest_import(add, tmp_path):
    write_picture(tmp_path / "good.jpg", 1)
    Image.new("RGB", (64, 48), "white").save(tmp_path / "blank.png")
    (tmp_path / "cut.jpg").write_bytes(picture(2)[:900])
    (tmp_path / "empty.jpg").touch()
    for other in ("film.mp4", "Thumbs.db", "._good.jpg", "good.CR2"):
        (tmp_path / other).write_bytes(b"something else")
    job = add(tmp_path)
    assert names() == ["blank.png", "good.jpg"]
    assert job.counts == {"added": 2, "no_position": 2, "failed": 2, "raw": 1, "other": 3}
    assert "cut off" in notes(job, "failed")["cut.jpg"]
    assert "empty" in notes(job, "failed")["empty.jpg"]


def test_a_raw_file_is_a_photo_and_with_its_jpeg_one_shot(add, tmp_path):
    (tmp_path / "alone.CR2").write_bytes(raw_file("cr2", picture(1, gps=(51, 2))))
    (tmp_path / "pair.NEF").write_bytes(raw_file("nef", picture(2)))
    (tmp_path / "pair.NEF.xmp").write_text(XMP.format(44))
    write_picture(tmp_path / "pair.jpg", 2)
    assert add(tmp_path).counts == {"added": 2, "raw": 1}
    assert {each.name: each.position for each in Photo.objects.all()} == {"alone.CR2": (51, 2), "pair.jpg": (44, 7)}
    before = ids()
    write_picture(tmp_path / "alone.jpg", 3)  # developed later, and differently
    assert (add(tmp_path).counts, ids()) == ({"unchanged": 2, "raw": 2}, before)


def test_equal_names_are_two_photos_and_equal_bytes_are_one(add, tmp_path):
    write_picture(tmp_path / "a" / "DSC_0001.JPG", 1)
    write_picture(tmp_path / "b" / "DSC_0001.JPG", 2)
    write_picture(tmp_path / "c" / "DSC_0001 copy.JPG", 1)
    job = add(tmp_path)
    assert names() == ["DSC_0001.JPG", "DSC_0001.JPG"]
    assert list(notes(job, "duplicate")) == ["c/DSC_0001 copy.JPG"]
    assert sorted(photo.files.count() for photo in Photo.objects.all()) == [1, 2]


def test_equal_pixels_with_other_geotags_stay_two_photos(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1, gps=(10, 10))
    write_picture(tmp_path / "b.jpg", 1, gps=(20, 20))
    add(tmp_path)
    assert sorted(photo.position for photo in Photo.objects.all()) == [(10, 10), (20, 20)]


def test_name_that_is_not_utf8_is_imported_and_known_again(add, tmp_path):
    path = write_picture(tmp_path / os.fsdecode(b"f\xf6lder") / os.fsdecode(b"caf\xe9 100%25.jpg"), 1)
    add(path.parent)
    assert names() == ["caf\\xe9 100%25.jpg"]
    assert Photo.objects.get().files.get().path == path
    assert add(path.parent).counts == {"unchanged": 1}


def test_unchanged_file_is_not_read_again(add, tmp_path):
    path = write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    revision, status = Revision.current(), path.stat()
    path.write_bytes(b"x" * status.st_size)  # reading it would now fail
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert add(tmp_path).counts == {"unchanged": 1}
    assert Revision.current() == revision


def test_metadata_edit_keeps_the_id(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    before, revision = ids(), Revision.current()
    write_picture(tmp_path / "a.jpg", 1, gps=(48, 2))
    assert add(tmp_path).counts == {"updated": 1}
    assert (ids(), Photo.objects.get().position) == (before, (48, 2))
    assert Revision.current() > revision


def test_another_picture_over_the_same_path_is_a_new_photo(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1, gps=(48, 2))
    add(tmp_path)
    old = Photo.objects.get().pk
    write_picture(tmp_path / "a.jpg", 2)
    add(tmp_path)
    new = Photo.objects.get()
    assert (new.pk != old, new.position) == (True, None)
    assert (preview_path(new.pk).exists(), preview_path(old).exists()) == (True, False)


def test_file_that_has_become_unreadable_keeps_its_photo(add, tmp_path):
    path = write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    path.write_bytes(b"half a download")
    assert add(tmp_path).counts == {"failed": 1}
    assert names() == ["a.jpg"]


@pytest.mark.parametrize("edit", [{}, {"gps": (48, 2)}])
def test_moved_file_keeps_its_id(add, tmp_path, edit):
    old = write_picture(tmp_path / "inbox" / "a.jpg", 1)
    add(tmp_path)
    pk = ids()["a.jpg"]
    old.unlink()
    new = write_picture(tmp_path / "sorted" / "b.jpg", 1, **edit)
    job = add(tmp_path)
    assert (job.counts, job.notes.count()) == ({"moved": 1}, 0)
    assert (ids(), Photo.objects.get().files.get().path) == ({"b.jpg": pk}, new)


def test_files_that_swap_names_keep_their_ids(add, tmp_path):
    a, b = write_picture(tmp_path / "a.jpg", 1), write_picture(tmp_path / "b.jpg", 2)
    add(tmp_path)
    before = ids()
    spare = a.rename(tmp_path / "spare")
    b.rename(a)
    spare.rename(b)
    assert add(tmp_path).counts == {"moved": 2}
    assert ids() == {"a.jpg": before["b.jpg"], "b.jpg": before["a.jpg"]}


def test_deleted_file_leaves_the_collection_unless_a_copy_remains(add, tmp_path):
    for name, seed in (("a.jpg", 1), ("a copy.jpg", 1), ("b.jpg", 2)):
        write_picture(tmp_path / name, seed)
    add(tmp_path)
    pk = ids()["a.jpg"]
    (tmp_path / "a.jpg").unlink()
    (tmp_path / "b.jpg").unlink()
    assert add(tmp_path).counts == {"unchanged": 1, "gone": 1}
    assert ids() == {"a copy.jpg": pk}


@pytest.mark.parametrize("unmount", ["empty", "absent", "empty subfolder", "link to nowhere"])
def test_folder_that_looks_unmounted_warns_and_deletes_nothing(add, run_jobs, tmp_path, unmount):
    root = tmp_path / "photos"
    write_picture(root / "here.jpg", 1)
    write_picture(root / "disk" / "2020" / "there.jpg", 2)
    source = add(root).source
    lost = root if unmount in ("empty", "absent") else root / "disk"
    shutil.rmtree(lost)
    if unmount.startswith("empty"):
        lost.mkdir()
    elif unmount == "link to nowhere":
        lost.symlink_to(tmp_path / "unplugged")
    job = rescan(source)
    run_jobs()
    assert names() == ["here.jpg", "there.jpg"]
    assert "not deleted" in notes(job, "warning")[""]


@pytest.mark.parametrize("sidecar", ["a.xmp", "a.jpg.xmp"])
def test_sidecar_is_read_when_it_comes_changes_and_goes(add, tmp_path, sidecar):
    write_picture(tmp_path / "a.jpg", 1, gps=(1, 1))
    add(tmp_path)
    photo = Photo.objects.filter(pk=ids()["a.jpg"])
    for latitude in (5, 45):
        (tmp_path / sidecar).write_text(XMP.format(latitude))
        add(tmp_path)
        assert photo.get().position == (latitude, 7)
    (tmp_path / sidecar).unlink()
    add(tmp_path)
    assert photo.get().position == (1, 1)


def test_broken_sidecar_is_reported_and_its_photo_kept(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1)
    (tmp_path / "a.jpg.json").write_text("{")
    assert "a.jpg.json" in notes(add(tmp_path), "warning")["a.jpg"]
    assert names() == ["a.jpg"]


def test_csv_rows_are_read_again_when_they_change(add, tmp_path):
    for seed, name in enumerate("abc"):
        write_picture(tmp_path / f"{name}.jpg", seed, gps=(1, 1))
    table = tmp_path / "list.csv"
    table.write_text("file,latitude,longitude,shelf\na.jpg,51.4779,0,12\nb.jpg,,,\nc.jpg,,,\n")
    add(table)
    a = Photo.objects.filter(name="a.jpg")
    assert (a.get().position, a.get().position_source, a.get().extra) == ((51.4779, 0), "file", {"shelf": "12"})
    table.write_text("file,latitude,longitude,shelf\na.jpg,50,3,12\nb.jpg,,,\nlost.jpg,,,\n")
    job = add(table)
    assert job.counts == {"updated": 1, "unchanged": 1, "gone": 1, "failed": 1}
    assert notes(job, "failed")["lost.jpg"].startswith("Line 4: ")
    assert (a.get().position, names()) == ((50, 3), ["a.jpg", "b.jpg"])


def test_csv_row_whose_file_is_out_of_reach_keeps_its_photo(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1)
    write_picture(tmp_path / "disk" / "b.jpg", 2)
    (table := tmp_path / "list.csv").write_text("file\na.jpg\ndisk/b.jpg\n")
    add(table)
    shutil.rmtree(tmp_path / "disk")
    add(table)
    assert names() == ["a.jpg", "b.jpg"]


def test_csv_gives_positions_to_a_folder_added_earlier(add, tmp_path):
    write_picture(tmp_path / "a.jpg", 1, gps=(1, 1))
    add(tmp_path)
    (table := tmp_path / "list.csv").write_text("file,latitude,longitude\na.jpg,50,3\n")
    assert add(table).notes.count() == 0
    assert Photo.objects.get().position == (50, 3)


def test_csv_that_cannot_be_understood_fails_with_the_cause(add, tmp_path):
    (table := tmp_path / "list.csv").write_text("colour,size\nred,3\n")
    job = add(table)
    assert job.state == "failed"
    assert "list.csv" in job.error


def test_single_file_brings_no_neighbours_even_on_a_rescan(add, run_jobs, tmp_path):
    write_picture(tmp_path / "b.jpg", 2)
    rescan(add(write_picture(tmp_path / "a.jpg", 1)).source)
    run_jobs()
    assert names() == ["a.jpg"]


def test_one_bad_path_queues_nothing(db, tmp_path):
    with pytest.raises(UnreadableInput, match="nowhere: No such file"):
        add_paths([tmp_path, tmp_path / "nowhere"], public=False)
    assert not Source.objects.exists()


def test_data_folder_inside_a_scanned_folder_is_left_out(add, settings, tmp_path):
    settings.VISEARCH_HOME = tmp_path / "data"
    write_picture(tmp_path / "a.jpg", 1)
    add(tmp_path)
    assert add(tmp_path).counts == {"unchanged": 1}
