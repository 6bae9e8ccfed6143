import numpy as np
import pytest

from search.engine.describing import load_descriptions, save_description
from search.engine.indexing import index_new_photos
from search.engine.snapshot import current_snapshot
from search.models import Photo
from search.vision.parameters import SHORTLISTING


@pytest.fixture
def ids(collection):
    return [Photo.objects.get(name=f"{name}-1.jpg").pk for name in ("amber-town-hall", "heron-library")]


def test_a_description_is_read_once(ids, django_assert_num_queries):
    fetch = current_snapshot().catalogue.fetch
    first = fetch(ids)
    with django_assert_num_queries(0):
        assert fetch(ids) == first


def test_a_photo_that_is_described_again_is_read_again(ids):
    other = current_snapshot().catalogue.fetch(ids)[ids[1]]

    save_description(ids[0], other)
    index_new_photos()

    np.testing.assert_array_equal(current_snapshot().catalogue.fetch(ids)[ids[0]].sift, other.sift)


def test_few_finalists_still_hold_the_best_matches(ids):
    snapshot, photo = current_snapshot(), load_descriptions(ids)[ids[0]]
    everything, few = (snapshot.catalogue.find(photo, snapshot.live, 30, finalists=count) for count in (30, 8))
    misplaced = snapshot.rows_of(Photo.objects.get(name="amber-town-hall-5.jpg").pk)
    best = set(everything.rows[everything.inliers > 50])

    assert (len(everything.rows), len(few.rows), len(best)) == (30, 8, 6)
    assert set(few.rows) >= best
    # Its wrong geotag sets it against five better photos, which leaves its odds on the threshold.
    assert set(few.rows[few.verified]) >= best - {int(misplaced)}


@pytest.mark.parametrize("finalists", [None, SHORTLISTING.easy_finalists])
@pytest.mark.parametrize("building", ["amber-town-hall", "heron-library", "saltmarket-station"])
def test_a_collection_that_fits_the_shortlist_is_still_taken_best_first(collection, building, finalists):
    snapshot, photos = current_snapshot(), Photo.objects.filter(name__startswith=building).order_by("name")
    query, *others = photos.values_list("pk", flat=True)
    catalogue = snapshot.catalogue

    hits = catalogue.find(load_descriptions([query])[query], catalogue.ids != query, 120, finalists=finalists)

    assert set(catalogue.ids[hits.rows[hits.verified]][: len(others)]) == set(others)
