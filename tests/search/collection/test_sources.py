import pytest

from search.collection import set_public
from search.collection.removal import remove_source
from search.engine.snapshot import current_snapshot
from search.models import Photo, Revision, Source, changing_collection
from search.models.photos import update_each
from tests.pictures import write_picture


def shown():
    return Photo.objects.values_list("name", "title", "latitude", "extra", "public").get()


def test_photo_in_both_kinds_of_source_shows_only_what_the_public_one_says(add, tmp_path):
    write_picture(tmp_path / "private" / "our house.jpg", 1)
    (table := tmp_path / "private" / "list.csv").write_text("file,lat,lon,title,code\nour house.jpg,50,3,Home,1234\n")
    add(table)
    private = ("our house.jpg", "Home", 50, {"code": "1234"}, False)
    public = ("a street somewhere.jpg", "", None, {}, True)
    assert shown() == private

    source = add(write_picture(tmp_path / "public" / public[0], 1).parent, public=True).source
    assert shown() == public
    set_public(source, False)
    assert shown() == private
    set_public(source, True)
    assert shown() == public
    remove_source(source)
    assert shown() == private


def test_publishing_changes_what_visitors_see_and_the_revision(add, tmp_path):
    source = add(write_picture(tmp_path / "a.jpg", 1).parent).source
    for public in (True, False):
        revision = Revision.current()
        set_public(source, public)
        assert Photo.objects.visible(public_only=True).count() == public
        assert Revision.current() > revision


@pytest.mark.parametrize("how", ["update", "bulk_update", "update_each", "save", "delete", "delete all"])
def test_no_way_of_changing_a_photo_leaves_the_mask_stale(add, tmp_path, how):
    add(write_picture(tmp_path / "a.jpg", 1).parent, public=True)
    before, photo = current_snapshot(), Photo.objects.get()
    photo.public = False
    assert before.public.any()
    with changing_collection():
        current_snapshot()  # even if it is read in mid-change
        {
            "update": lambda: Photo.objects.update(public=False),
            "bulk_update": lambda: Photo.objects.bulk_update([photo], ["public"]),
            "update_each": lambda: update_each({photo.pk: {"public": False}}),
            "save": photo.save,
            "delete": photo.delete,
            "delete all": Photo.objects.all().delete,
        }[how]()
    assert not current_snapshot().public.any()


def test_publishing_one_file_leaves_its_neighbour_private(add, tmp_path):
    add(write_picture(tmp_path / "a.jpg", 1))
    add(write_picture(tmp_path / "b.jpg", 2), public=True)
    assert dict(Photo.objects.values_list("name", "public")) == {"a.jpg": False, "b.jpg": True}


def test_folder_added_again_by_another_spelling_is_the_same_source_and_stays_public(add, tmp_path):
    folder = write_picture(tmp_path / "photos" / "a.jpg", 1).parent
    (tmp_path / "link").symlink_to(folder)
    add(folder)
    add(tmp_path / "link", public=True)
    add(folder / ".." / "photos")
    assert (Source.objects.get().public, Photo.objects.get().public) == (True, True)
