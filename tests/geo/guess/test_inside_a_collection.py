import pytest

from geo.guess import titled_places
from geo.guess.learning import learn_atlas
from geo.guess.titles import suggest_places
from geo.landmarks.labels import current_name
from geo.locate.locating import locate
from geo.models import AtlasPlace, Landmark, Proposal
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.store import save_entries
from search.common.geometry import Area, Position, distance_m
from search.engine.meanings import current_world_model, packed, photo_meaning, unpacked
from search.engine.photo_meanings import unread_photos, words_of
from search.formats.decode import decode
from search.jobs import enqueue, request_refresh
from search.jobs.claims import ready_jobs
from search.models import Photo, PhotoMeaning
from search.models.jobs import MEANINGS


@pytest.fixture
def library(collection, world_model):
    """The only landmark left, with three photos, in a world of one sight."""
    landmark = Landmark.objects.filter(photos__name="heron-library-1.jpg").first()
    Photo.objects.exclude(pk__in=list(landmark.photos.values_list("pk", flat=True)[:3])).delete()
    AtlasPlace.objects.create(key="a", kind="sight", name="Sahara", latitude=23, longitude=12, radius_m=1000, fame=9)
    learn_atlas(1)
    return landmark


def test_photos_are_learnt_only_while_no_refresh_is_waiting(db):
    enqueue(MEANINGS, title="")
    refresh = request_refresh()
    assert list(ready_jobs()) == [refresh]


def test_a_landmark_with_no_captions_gets_a_name_proposed_and_not_given(library, run_jobs):
    Photo.objects.update(title="", tags=[])
    request_refresh()
    at = Photo.objects.first().position
    save_entries([Entry("Niagara Falls", *at, wiki="en"), Entry("Library building", at[0] + 0.002, at[1], wiki="en")])
    run_jobs()

    proposal = Proposal.objects.get(landmark__isnull=False)
    assert (proposal.kind, proposal.details["name"], proposal.details["by_looks"]) == ("name", "Library building", True)
    assert current_name(proposal.landmark).name == ""
    assert (PhotoMeaning.objects.count(), unread_photos().count()) == (3, 0)

    Photo.objects.filter(pk=Photo.objects.first().pk).update(title="A library")
    assert unread_photos().count() == 1


@pytest.mark.parametrize(
    ("title", "words"), [("IMG_2041.JPG", ""), ("St_Paul's Cathedral - 2019-05-01 (3)", "St Paul's Cathedral")]
)
def test_serial_numbers_and_dates_are_no_part_of_a_title(title, words):
    assert words_of(title) == words


@pytest.fixture
def stranger(library, town):
    """Locates a photo of another building, which one photo's title describes perfectly."""
    data = (town / "queries" / "query-8.jpg").read_bytes()
    vector = packed(photo_meaning(decode(data).pixels))
    titled = Photo.objects.first()
    PhotoMeaning.objects.create(
        photo=titled, model=current_world_model().name, vector=vector, title=titled.title, title_vector=vector
    )
    return titled, lambda **options: locate(data, name="", **{"public_only": True} | options)


def test_a_title_that_fits_makes_an_answer_likely_and_never_located(stranger):
    titled, answer_to = stranger
    answer = answer_to()
    assert (answer.status, answer.recognised, answer.similar[0].photo) == ("likely", False, titled)
    assert distance_m(answer.location.position, titled.position) < 100


def test_a_title_that_is_private_or_beyond_the_hint_says_nothing(stranger):
    titled, answer_to = stranger
    meaning = unpacked([titled.meaning.vector])[0]
    assert suggest_places(meaning, public_only=True, hint=Area(Position(0, 0), 1000)) == []
    assert suggest_places(meaning, public_only=True, exclude=titled.pk) == []
    Photo.objects.filter(pk=titled.pk).update(public=False)
    assert answer_to().status == "unknown"
    assert len(suggest_places(meaning, public_only=False)) == 1


def test_titles_follow_changes_and_only_the_places_that_differ_are_read(stranger, monkeypatch):
    titled, _ = stranger
    learnt, meaning = titled.meaning, unpacked([titled.meaning.vector])[0]
    read, plain = [], titled_places.read_places

    def places():
        return sorted((each.photo_ids, each.position) for each in suggest_places(meaning, public_only=True))

    assert places() == [([titled.pk], titled.position)]
    monkeypatch.setattr(
        titled_places, "read_places", lambda *given: (read.extend(given[-1].values()), plain(*given))[1]
    )
    other = Photo.objects.create(width=4, height=3, latitude=1, longitude=2, public=True, title=titled.title)
    assert len(places()) == 1
    PhotoMeaning.objects.create(photo=other, model=learnt.model, title=other.title, title_vector=learnt.vector)
    assert places() == [([titled.pk], titled.position), ([other.pk], (1, 2))]
    Photo.objects.filter(pk=other.pk).update(latitude=3)
    Photo.objects.filter(pk=titled.pk).update(title="Not learnt yet")
    assert places() == [([other.pk], (3, 2))]
    assert read == [[other.pk]] * 2
