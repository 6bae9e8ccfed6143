"""What is kept up to date from the record of changes equals what the database says."""

import random
import threading
from contextlib import closing, suppress

import numpy as np
import pytest
from django.db import connection, transaction

from search.collection.caching import photo_totals, photos_by_source
from search.collection.removal import bin_photos, drop_files, restore_photos
from search.engine import roster
from search.engine.describing import load_descriptions, save_description
from search.engine.graph import edges_of
from search.engine.indexing import index_new_photos, refresh_index
from search.engine.roster import current_roster, photos_among, save_roster
from search.engine.snapshot import current_snapshot
from search.jobs.bookmarks import pending
from search.models import BinnedPhoto, Edge, Photo, PhotoFile, Revision, Source, changing_collection, revision
from search.models.photos import update_each
from search.models.revision import changed_since, forget_old_changes


def new_photos(count, **values):
    return Photo.objects.bulk_create(Photo(name="new", width=4, height=3, **values) for _ in range(count))


def restart():
    roster._follower._known = None


def edit_at_random(rng):
    ids = rng.sample(sorted(Photo.objects.values_list("pk", flat=True)), rng.choice([1, 1, 2, 8]))
    some, one = Photo.objects.filter(pk__in=ids), Photo.objects.get(pk=ids[0])
    one.public = not one.public

    def rolled_back():
        with suppress(ZeroDivisionError), transaction.atomic():
            some.update(public=one.public, latitude=1, longitude=1)
            assert_up_to_date()
            raise ZeroDivisionError

    def describe_again():
        for photo_id, description in load_descriptions(ids[:1]).items():
            save_description(photo_id, description)

    rng.choice(
        [
            one.save,
            lambda: some.update(public=one.public),
            lambda: some.filter(public=True).update(public=False),
            lambda: some.update(latitude=rng.uniform(-90, 90), longitude=rng.uniform(-180, 180)),
            lambda: some.update(latitude=None, longitude=None),
            lambda: Photo.objects.bulk_update([one], ["public"]),
            lambda: update_each({pk: {"latitude": pk % 90, "longitude": 1, "public": pk % 2 == 0} for pk in ids}),
            lambda: new_photos(3, public=one.public),
            lambda: bin_photos(ids[:2]),
            lambda: restore_photos(BinnedPhoto.objects.values_list("pk", flat=True)),
            lambda: drop_files(PhotoFile.objects.filter(photo=one)),
            rolled_back,
            describe_again,
            index_new_photos,
            refresh_index,
            forget_old_changes,
            save_roster,
            restart,
        ]
    )()


def assert_up_to_date():
    snapshot, photos = current_snapshot(), Photo.objects.order_by("pk")
    searchable = photos.filter(entry__segment__isnull=False)
    for public_only in (False, True):
        rows = np.flatnonzero(snapshot.visible(public_only))
        rows = rows[snapshot.catalogue.ids[rows].argsort()]
        np.testing.assert_array_equal(
            np.column_stack([snapshot.catalogue.ids[rows], snapshot.catalogue.positions[rows]]),
            np.array(searchable.visible(public_only).values_list("pk", "latitude", "longitude"), float).reshape(-1, 3),
        )
        shown = photos.visible(public_only)
        totals = {"photos": shown.count(), "placed": shown.exclude(latitude=None).count()}
        assert photo_totals(public_only=public_only) == totals
    assert photos_by_source() == {source.pk: source.photo_count for source in Source.objects.with_photo_counts()}
    for name, wanted in ("private", photos.filter(public=False)), ("waiting", photos.filter(entry__linked=False)):
        assert pending(name, wanted) == list(wanted.values_list("pk", flat=True))


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_it_is_as_if_read_afresh(collection, monkeypatch, seed):
    monkeypatch.setattr(revision, "MOST_FOLLOWED", [7, 30, 1000][seed])
    monkeypatch.setattr(roster, "SAVED_FROM", 1)
    rng = random.Random(seed)
    for _ in range(40):
        for _ in range(rng.choice([1, 1, 3])):
            edit_at_random(rng)
        assert_up_to_date()


def test_a_removal_is_news_of_that_photo_and_its_matches_alone_though_the_index_is_repacked(collection):
    gone, before = Edge.objects.first().a_id, Revision.current()
    matches = set(edges_of([gone])[:, :2].astype(int).flat)
    bin_photos([gone])
    refresh_index()

    assert matches <= changed_since(before) < changed_since(before, repacked=True)
    assert len(changed_since(before)) < Photo.objects.count() / 2


@pytest.fixture
def photos_read(monkeypatch):
    counts, read = [], roster._read
    monkeypatch.setattr(roster._follower, "_read", lambda ids: (counts.append(photos_among(ids).count()), read(ids))[1])
    return counts


def test_an_edit_has_one_photo_read_even_by_a_new_process(db, photos_read):
    first, *_ = new_photos(roster.SAVED_FROM)
    save_roster()
    Photo.objects.filter(pk=first.pk).update(public=True)
    current_roster()
    restart()

    assert list(current_roster().public.nonzero()[0]) == [0]
    assert photos_read == [roster.SAVED_FROM, 1, 1]


@pytest.mark.parametrize("damage", [lambda data: data[:500], lambda data: data.replace(b"\1" * 99, b"\0" * 99, 1)])
def test_a_damaged_saved_roster_is_not_believed(db, home, damage):
    new_photos(roster.SAVED_FROM, public=True)
    save_roster()
    (home / "roster.npz").write_bytes(damage((home / "roster.npz").read_bytes()))
    restart()

    assert current_roster().public.sum() == roster.SAVED_FROM


def test_a_change_that_commits_late_is_not_passed_over(transactional_db):
    slow, quick = new_photos(2, public=True)
    written, may_commit = threading.Event(), threading.Event()

    def hide(photo, wait):
        with closing(connection), changing_collection():
            Photo.objects.filter(pk=photo.pk).update(public=False)
            written.set()
            assert not wait or may_commit.wait(60)

    writers = [threading.Thread(target=hide, args=each) for each in ((slow, True), (quick, False))]
    writers[0].start()
    assert written.wait(60)
    writers[1].start()
    writers[1].join(0.2)  # it must still be waiting, however long it is given
    assert current_roster().public.all()
    may_commit.set()
    for writer in writers:
        writer.join()

    assert not current_roster().public.any()
