from importlib import import_module

import pytest
from django.db import connection

from geo.locate.answer import Status
from geo.locate.locating import locate
from search.engine.describing import describe
from search.engine.previews import preview_pixels
from search.jobs import request_refresh
from search.models import BulkyFeatures, Edge, Features, IndexEntry, Photo
from search.models.revision import forget_changes
from tests.search.first_format import in_first_format


def stored():
    return {pk: bytes(data) for pk, data in Features.objects.values_list("pk", "data")}


@pytest.fixture
def upgraded(collection):
    """The features of a collection that was stored in the first format, and has just been migrated."""
    for pk in stored():
        Features.objects.filter(pk=pk).update(data=in_first_format(describe(preview_pixels(pk)), checksum=pk % 2))
    forget_changes()
    connection.cursor().execute(import_module("search.migrations.0011_bulky_features").Migration.operations[1].sql)
    return stored()


def test_an_earlier_collection_shrinks_and_is_searchable_throughout(upgraded, town, run_jobs, monkeypatch):
    def status():
        return locate((town / "queries" / "query-2.jpg").read_bytes(), name="", public_only=False).status

    def derived():
        return set(IndexEntry.objects.values_list("pk", "segment")), set(Edge.objects.values_list("pk"))

    before, seen = derived(), [status()]
    monkeypatch.setattr("search.engine.shrinking._SHRUNK_TOGETHER", 4)
    later = sorted(upgraded)[::2]
    BulkyFeatures.objects.filter(pk__in=later).delete()
    for waiting in ([], later):
        BulkyFeatures.objects.bulk_create(BulkyFeatures(pk) for pk in waiting)
        request_refresh()
        run_jobs()
        forget_changes()
        seen.append(status())

    assert seen == [Status.LOCATED] * 3
    assert all(len(data) < len(upgraded[pk]) for pk, data in stored().items())
    assert derived() == before
    assert not BulkyFeatures.objects.exists()


def test_a_removed_or_damaged_photo_does_not_stop_the_rest(upgraded, run_jobs):
    removed, damaged, *rest = sorted(upgraded)
    Photo.objects.filter(pk=removed).delete()
    Features.objects.filter(pk=damaged).update(data=upgraded[damaged][:100])

    job = request_refresh()
    run_jobs()

    job.refresh_from_db()
    after = stored()
    assert (job.state, BulkyFeatures.objects.count(), after[damaged]) == ("done", 0, upgraded[damaged][:100])
    assert all(len(after[pk]) < len(upgraded[pk]) for pk in rest)
