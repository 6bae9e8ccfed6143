import gc

import numpy as np
import psutil
import pytest

from search.collection.removal import remove_photos
from search.engine import indexing
from search.engine.describing import describe, save_description
from search.engine.graph import find_links, unlinked_photo_ids
from search.engine.indexing import index_new_photos, refresh_index
from search.engine.parts import index_folder
from search.engine.previews import preview_pixels
from search.engine.searching import search
from search.engine.snapshot import current_snapshot
from search.formats.decode import decode
from search.models import Edge, IndexPart, Photo, Revision
from search.vision.features.codes import rotation
from search.vision.indexing import vocabulary
from search.vision.matching.ransac import project
from tests.pictures import picture


@pytest.fixture
def library(town):
    return decode((town / "queries" / "query-2.jpg").read_bytes()).pixels


def ranked_ids(pixels, top=100):
    return [each.photo_id for each in search(pixels, top=top, public_only=False).ranking]


def add_described(pixels):
    photo = Photo.objects.create(name="new.jpg", width=1, height=1)
    save_description(photo.pk, describe(pixels))
    return photo.pk


def parts(kind):
    return set(IndexPart.objects.filter(kind=kind).values_list("name", flat=True))


def test_a_new_photo_is_searchable_without_rebuilding_anything(collection, town):
    pixels = decode((town / "queries" / "query-8.jpg").read_bytes()).pixels
    before = parts("codebook") | parts("segment")

    photo_id = add_described(pixels)
    index_new_photos()

    assert ranked_ids(pixels)[0] == photo_id
    assert before < parts("codebook") | parts("segment")


def test_photos_added_one_by_one_end_in_few_segments_with_vocabularies_that_grew(db):
    words = []
    for seed in range(20):
        add_described(decode(picture(seed)).pixels)
        refresh_index()
        words.append(len(current_snapshot().catalogue.codebook.sift.centres))

    assert len(parts("segment")) <= 3
    assert len(set(words)) == 5  # at 1, 2, 4, 8 and 16 photos
    assert sorted(ranked_ids(decode(picture(0)).pixels)) == sorted(Photo.objects.values_list("pk", flat=True))


def test_a_removed_photo_is_gone_at_once_and_purged_by_the_next_refresh(collection, library):
    best = ranked_ids(library)[0]
    remove_photos([best])
    assert best not in ranked_ids(library)

    refresh_index()

    assert best not in current_snapshot().catalogue.ids
    assert {folder.name for folder in index_folder().iterdir() if folder.is_dir()} == {
        part.name for part in IndexPart.objects.all()
    }


def test_removing_every_photo_leaves_no_index(collection, library):
    remove_photos(Photo.objects.values_list("pk", flat=True))
    assert ranked_ids(library) == []
    refresh_index()
    assert [path for path in index_folder().iterdir() if path.is_dir()] == []


def test_a_photo_described_again_is_listed_once(collection, library):
    best = ranked_ids(library)[0]
    save_description(best, describe(preview_pixels(best)))
    index_new_photos()
    assert ranked_ids(library).count(best) == 1
    assert unlinked_photo_ids() == [best]


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:200])])
def test_a_damaged_index_is_rebuilt(collection, library, damage):
    before = ranked_ids(library, top=6)
    damage(next(index_folder().glob("*/sift.residuals.npy")))

    refresh_index()

    assert sorted(ranked_ids(library, top=6)) == sorted(before)


def test_a_segment_is_built_a_few_photos_at_a_time(collection, monkeypatch):
    monkeypatch.setattr(indexing, "MAX_SEGMENT_PHOTOS", 16)
    monkeypatch.setattr(indexing, "CHUNK", 5)
    IndexPart.objects.all().delete()
    index_new_photos()

    snapshot = current_snapshot()
    assert sorted(len(segment.ids) for segment in snapshot.catalogue.segments) == [4, 16, 16]
    assert sorted(snapshot.catalogue.ids[snapshot.live]) == sorted(Photo.objects.values_list("pk", flat=True))


def test_a_refresh_with_nothing_to_do_changes_nothing(collection):
    revision = Revision.current()
    refresh_index()
    assert Revision.current() == revision


def test_an_edge_carries_one_photo_onto_the_other(db, library):
    whole, part = add_described(library), add_described(library[120:420, 100:500].copy())
    index_new_photos()

    find_links([part])()

    edge = Edge.objects.get()
    assert (edge.a_id, edge.b_id, unlinked_photo_ids()) == (whole, part, [whole])
    assert edge.inliers > 100
    assert project(edge.matrix, np.float32([[300, 270]]) / 640)[0] * 400 == pytest.approx([200, 150], abs=1)


def test_an_index_with_a_projection_of_its_own_is_searched_by_that_projection(collection, library, monkeypatch):
    """Version 0.1.0 could learn one from the collection's matches."""

    def sift_scores():
        catalogue, live = current_snapshot().catalogue, current_snapshot().live
        return catalogue.ids[np.argsort(-catalogue.by_sift(catalogue.codebook.probe(describe(library)).sift, live))]

    before = sift_scores()
    with monkeypatch.context() as patch:
        patch.setattr(vocabulary, "rotation", lambda *size: -rotation(*size)[::-1].copy())
        IndexPart.objects.all().delete()
        index_new_photos()
    np.save(index_folder() / parts("codebook").pop() / "is_learnt.npy", True)
    assert set(sift_scores()[:3]) <= set(before[:6])


def test_adding_photos_does_not_read_the_known_segments_again(collection, library):
    known = current_snapshot().catalogue.segments
    add_described(library)
    index_new_photos()
    assert set(known) < set(current_snapshot().catalogue.segments)


def test_segments_are_not_merged_beyond_their_limit(db, monkeypatch):
    monkeypatch.setattr(indexing, "MAX_SEGMENT_PHOTOS", 4)
    for seed in range(10):
        add_described(decode(picture(seed)).pixels)
        index_new_photos()
    monkeypatch.setattr(indexing, "RETRAIN_GROWTH", 100)
    refresh_index()
    assert sorted(len(segment.ids) for segment in current_snapshot().catalogue.segments) == [2, 4, 4]


def test_segments_hold_no_file_open_and_their_memory_goes_with_them(collection, library, home, monkeypatch):
    def mapped_parts():
        gc.collect()
        return {each.path.split("/")[-2] for each in process.memory_maps() if each.path.startswith(f"{home}/index/")}

    process, before = psutil.Process(), ranked_ids(library, top=3)
    descriptors = process.num_fds()
    IndexPart.objects.all().delete()
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "MAX_SEGMENT_PHOTOS", 1)
        index_new_photos()

    assert len(current_snapshot().catalogue.segments) == 36
    assert set(before) <= set(ranked_ids(library, top=6))
    assert process.num_fds() <= descriptors
    refresh_index()
    current_snapshot()
    if psutil.LINUX:
        assert mapped_parts() == parts("codebook") | parts("confusers") | parts("segment")


def test_a_folder_that_is_no_part_of_the_index_is_left_alone(db):
    (mine := index_folder() / "2019").mkdir()
    refresh_index()
    assert mine.exists()
