import pytest

from geo.landmarks.labels import describe_landmark, labels_of, name_landmarks, search_landmarks
from geo.models import Landmark
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.store import save_entries
from search.models import Photo

pytestmark = pytest.mark.django_db


@pytest.fixture
def landmark(db):
    captions = [("Café Tower", True), ("", True), ("", True), ("Secret House", False), ("The Secret House", False)]
    photos = [
        Photo.objects.create(width=1, height=1, latitude=45, longitude=9, title=title, public=public, tags=["brick"])
        for title, public in captions
    ]
    landmark = Landmark.objects.create(iconic=photos[1], anchor=photos[1], public=True)
    landmark.photos.set(photos)
    name_landmarks()
    return landmark


def shown(public_only):
    return [label.name for label in labels_of(Landmark.objects.visible(public_only), public_only=public_only).values()]


def test_private_photos_name_a_landmark_for_curators_only(landmark):
    assert (shown(public_only=False), shown(public_only=True)) == (["Secret House"], ["Café Tower"])
    assert describe_landmark(landmark, public_only=True).suggested_tags == ["Café Tower"]
    assert not search_landmarks("secret", public_only=True)
    assert list(search_landmarks("secret", public_only=False)) == [landmark]


def test_a_name_vanishes_as_soon_as_its_photo_turns_private(landmark):
    Photo.objects.filter(title="Café Tower").update(public=False)
    assert shown(public_only=True) == []
    assert not search_landmarks("tower", public_only=True)


@pytest.mark.parametrize("text", ["cafe", "TOWER café", "cafetower", "bric"])
def test_search_finds_names_and_tags_however_they_are_typed(landmark, text):
    assert list(search_landmarks(text, public_only=True)) == [landmark]


def test_an_edited_title_renames_it(landmark):
    Photo.objects.filter(title="Café Tower").update(title="Blue Gate")
    name_landmarks()
    assert shown(public_only=True) == ["Blue Gate"]


def test_new_entries_link_it(landmark):
    save_entries([Entry("Café Tower", 45, 9, wiki="en")])
    name_landmarks(gazetteer_changed=True)
    assert landmark.labels.get(public_only=True).wikipedia == "https://en.wikipedia.org/wiki/Caf%C3%A9_Tower"


def test_nothing_is_written_when_nothing_changed(landmark, django_assert_max_num_queries):
    with django_assert_max_num_queries(20) as queries:
        name_landmarks()
    writes = [each["sql"] for each in queries if each["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert [sql for sql in writes if "search_revision" not in sql] == []  # that one is the lock


def test_a_refresh_names_the_landmarks_that_it_finds(collection):
    titles = [landmark.iconic.title for landmark in Landmark.objects.visible(public_only=True)]
    assert titles
    assert sorted(shown(public_only=True)) == sorted(titles)
