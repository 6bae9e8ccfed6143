import pytest

from geo.locate.answer import Answer, Location, Role, Similar, Status
from geo.locate.naming import with_names
from geo.locate.serializers import AnswerSerializer
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.store import save_entries
from search.collection import set_public
from search.common.geometry import Position
from search.models import Photo

pytestmark = pytest.mark.django_db

PLACE = Location(latitude=45, longitude=9, radius_m=30, confidence=0.9)
ARTICLE = "https://en.wikipedia.org/wiki/Red_Tower"


@pytest.fixture(autouse=True)
def gazetteer(db):
    save_entries([Entry("Red Tower", 45, 9, wiki="en")])


def similar(title, *, verified, latitude=45):
    photo = Photo(pk=1, title=title, latitude=latitude, longitude=9)
    role = Role.SUPPORTS if verified else Role.LOOKALIKE
    return Similar(photo=photo, score=0.5, inliers=30 * verified, verified=verified, role=role, via=None)


def named(status, *photos, **fields):
    return with_names(Answer(file="a.jpg", status=status, similar=list(photos), **fields), public_only=True)


def test_a_photo_that_is_neither_placed_nor_recognised_gets_no_name():
    answer = named(Status.UNKNOWN, similar("Red Tower", verified=False), best_guess=Position(45, 9))
    assert (answer.landmarks, answer.suggested_tags, answer.nearby) == ([], [], [])


def test_a_recognised_photo_with_no_place_is_named_from_titles():
    answer = named(Status.UNKNOWN, similar("Blue Gate", verified=True, latitude=None), recognised=True)
    assert [(one.name, one.wikipedia) for one in answer.landmarks] == [("Blue Gate", None)]


def test_a_likely_place_is_named_by_the_look_alikes_taken_there():
    elsewhere = [similar(title, verified=False, latitude=46) for title in ("Blue Gate", "The Blue Gate")]
    answer = named(Status.LIKELY, *elsewhere, similar("Red Tower", verified=False), location=PLACE)
    assert [one.wikipedia for one in answer.landmarks] == [ARTICLE]


def test_the_json_gives_each_article_its_link_and_licence():
    data = AnswerSerializer(named(Status.LOCATED, similar("Red Tower", verified=True), location=PLACE)).data
    assert data["landmarks"] == [{"name": "Red Tower", "wikipedia": ARTICLE, "geonames_id": None}]
    assert [(one["url"], one["licence"]) for one in data["articles"]] == [(ARTICLE, "CC BY-SA 4.0")]


def locate(client, town, number, **fields):
    with (town / f"queries/query-{number}.jpg").open("rb") as photo:
        return client.post("/api/v1/locate/", {"photo": photo, **fields}).json()


def test_a_located_photo_is_named_without_asking_any_service(collection, town, visitor, services):
    library = Photo.objects.filter(title="Heron Library", latitude__isnull=False).first()
    save_entries([Entry("Heron Library", *library.position, wiki="en")])
    answer = locate(visitor, town, 2, top=1)
    assert answer["landmarks"][0]["wikipedia"] == "https://en.wikipedia.org/wiki/Heron_Library"
    assert "dome" in answer["tags"]
    assert services.asked == []


def test_private_photos_give_a_visitor_no_name(collection, town, visitor, curator):
    set_public(collection, False)
    assert locate(curator, town, 2)["landmarks"][0]["name"] == "Heron Library"
    assert "Heron" not in str(locate(visitor, town, 2))
