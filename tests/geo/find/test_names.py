"""Photos are found by their landmark's name, whatever happens to the landmark."""

import pytest

from geo.find.filters import PhotoFilter
from geo.landmarks.labels import name_landmarks
from geo.models import Landmark
from search.models import Photo, PhotoName, PhotoWords
from search.models.words import index_earlier_photos


def found(words, *, public_only=True):
    return set(PhotoFilter(public_only=public_only, words=words).ids())


def members(landmark):
    return set(landmark.photos.values_list("pk", flat=True))


@pytest.fixture
def decide(collection, curator):
    def post(path, **body):
        reply = curator.post(f"/api/v1/review/{path}/", {"seen": 10**9, **body}, format="json")
        assert reply.status_code == 201, reply.content
        return f"decisions/{reply.json()['id']}/undo"

    return post


@pytest.fixture
def library(collection):
    return Landmark.objects.get(labels__name="Heron Library", labels__public_only=True)


def test_search_follows_renaming_merging_splitting_hiding_and_undoing(decide, library):
    other, here = Landmark.objects.exclude(pk=library.pk).first(), f"landmarks/{library.pk}"
    own, others = members(library), members(other)
    decide(f"{here}/rename", name="Quince Rooms")
    assert found("quince") == found("quince heron", public_only=False) == own
    undo = decide(f"{here}/merge", other_id=other.pk)
    assert found("quince") == own | others
    decide(undo)
    assert found("quince") == own
    undo = decide(f"{here}/split", photo_ids=sorted(own)[:2])
    assert found("quince") == set(sorted(own)[2:])
    decide(undo)
    assert set(PhotoName.objects.values_list("group", flat=True)) <= set(Landmark.objects.values_list("pk", flat=True))
    undo = decide(f"{here}/hide", hidden=True)
    assert found("quince", public_only=False) == set()
    decide(undo)
    undo = decide("photos/remove", photo_ids=[min(own)])
    assert found("quince", public_only=False) == own - {min(own)}
    decide(undo)
    assert min(own) in found("heron")


@pytest.mark.parametrize("lose", [lambda photos: photos.update(public=False), lambda photos: photos.delete()])
def test_a_name_goes_at_once_with_the_photo_that_gave_it(library, lose):
    titled = library.photos.exclude(pk__in=[library.iconic_id, library.anchor_id]).order_by("pk")[:1].get()
    library.photos.update(title="", tags=[])
    Photo.objects.filter(pk=titled.pk).update(title="Quince Tower")
    name_landmarks()
    assert found("quince") == members(library)
    lose(Photo.objects.filter(pk=titled.pk))
    assert found("quince") == set()
    name_landmarks()
    assert found("quince") == set()


def test_photos_from_before_the_index_are_indexed_even_after_an_interruption(library):
    PhotoWords.objects.filter(pk__lte=max(members(library))).delete()
    assert (found("heron library") & members(library), index_earlier_photos()) == (set(), True)
    assert (found("heron library") >= members(library), index_earlier_photos()) == (True, False)
