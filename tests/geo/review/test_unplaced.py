"""Every photo with no position: its candidates, accepting one or many, and when it is searched for again."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from geo.locate.locating import locate
from geo.models import Place, Proposal
from geo.places.gazetteer.lookup import cells_of
from geo.review.accepting import sure_items
from geo.review.examining import photos_to_examine
from search.collection import add_paths
from search.common.geometry import Position, distance_m
from search.models import Edge, Photo
from tests.pictures import picture

HERON, AMBER = "heron-library-5", "amber-town-hall-2"


def point(place):
    return {axis: place[axis] for axis in ("latitude", "longitude")}


def about(desk, stem):
    items = [item for item in desk.items() if item["kind"] in ("position", "unplaced")]
    return next((item for item in items if item["photo"]["name"] == f"{stem}.jpg"), None)


def clear(desk, prefix):
    """Gives the positions that they had."""
    photos = {each.pk: each.position for each in Photo.objects.filter(name__startswith=prefix).exclude(latitude=None)}
    desk.decide("photos/move", photo_ids=list(photos), position=None)
    return photos


@pytest.fixture
def add(tmp_path, run_jobs):
    def add(name, data):
        (tmp_path / name).write_bytes(data)
        add_paths([tmp_path / name], public=True)
        run_jobs()
        return Photo.objects.get(name=name)

    return add


def test_accepting_confirms_place_and_name_and_says_who_did(desk, photo):
    Photo.objects.filter(pk=photo(HERON).pk).update(tags=[])
    item = about(desk, HERON)
    best = item["candidates"][0]
    assert (best["name"], best["verified"], point(best)) == ("Heron Library", True, point(item["proposed_place"]))

    decision = desk.decide(f"queue/{item['id']}/accept")

    placing = photo(HERON).corrections["placing"]
    assert decision["summary"] == f"Placed {HERON}.jpg at “Heron Library”"
    assert (placing["by"], placing["best_match"]) == ("curator", best["matches"][0]["photo"]["id"])
    assert (placing["radius_m"], placing["confidence"]) == (best["radius_m"], best["confidence"])
    assert "heron library" in map(str.casefold, photo(HERON).tags)
    desk.undo(decision)
    assert photo(HERON).corrections == {}


def test_a_photo_that_matches_nothing_is_queued_but_nothing_is_proposed(desk, add):
    add("noise.jpg", picture(3))
    item = about(desk, "noise")
    assert (item["kind"], item["proposed_place"], desk.items()[-1]) == ("unplaced", None, item)
    assert not any(each["verified"] for each in item["candidates"])
    assert desk.post(f"queue/{item['id']}/accept").status_code == 400


def test_a_guess_can_be_chosen_but_no_place_that_was_not_offered(desk, refresh, photo):
    clear(desk, "juniper")
    refresh()
    item = next(item for item in desk.items("unplaced") if item["candidates"])
    assert len(item["candidates"]) <= 3
    assert desk.post(f"queue/{item['id']}/accept", candidate={"latitude": 1, "longitude": 1}).status_code == 409
    desk.decide(f"queue/{item['id']}/accept", candidate=point(last := item["candidates"][-1]))
    assert Photo.objects.get(pk=item["photo"]["id"]).position == Position(**point(last))


def test_what_is_accepted_places_the_rest_even_those_whose_guesses_were_rejected(desk, refresh, photo):
    was = clear(desk, "juniper")
    refresh()
    first, second = (about(desk, f"juniper-theatre-{number}") for number in (1, 2))
    assert first["helps"] > 1
    desk.decide(f"queue/{second['id']}/reject")
    desk.decide(f"queue/{first['id']}/fix", position=was[first["photo"]["id"]]._asdict(), name="The Playhouse")
    refresh()

    again = about(desk, "juniper-theatre-2")
    assert (again["kind"], again["candidates"][0]["matches"][0]["photo"]["placed_by"]) == ("position", "curator")
    desk.decide(f"queue/{again['id']}/reject")
    desk.decide(f"queue/{about(desk, 'juniper-theatre-3')['id']}/accept")
    refresh()
    assert about(desk, "juniper-theatre-2") is None


def test_a_cleared_position_is_offered_again(desk, refresh):
    desk.decide(f"queue/{about(desk, HERON)['id']}/accept")
    refresh()
    clear(desk, HERON)
    refresh()
    assert about(desk, HERON)["candidates"][0]["name"] == "Heron Library"


def test_many_are_accepted_and_undone_as_one(desk, photo):
    before = desk.items("position")
    decision = desk.decide("queue/accept-many", min_confidence=0.5)
    assert [photo(stem).position_source for stem in (HERON, AMBER)] == ["estimate"] * 2
    assert (decision["summary"].startswith("Placed 2 photos"), desk.items("position")) == (True, [])
    desk.undo(decision)
    assert (photo(HERON).position, photo(AMBER).position, desk.items("position")) == (None, None, before)


def test_naming_many_reads_their_landmarks_once(desk):
    sure = sure_items(0.5)
    with CaptureQueriesContext(connection) as asked:
        names = {each.candidate.landmark.name for each in sure}
    assert (len(names), "Heron Library" in names) == (2, True)
    assert sum("geo_landmarklabel" in each["sql"] for each in asked) == 1


def test_many_are_accepted_only_as_far_as_the_evidence_goes(desk, photo):
    heron, amber = about(desk, HERON), about(desk, AMBER)
    assert desk.post("queue/accept-many", min_confidence=0.3).status_code == 400
    witnesses = [each["photo"]["id"] for each in amber["matches"] if each["verified"]]
    Photo.objects.filter(pk__in=witnesses).update(corrections={"placing": {"in_bulk": True, "confidence": 0.6}})
    assert desk.post("queue/accept-many", min_confidence=0.7, item_ids=[amber["id"]]).status_code == 409

    Photo.objects.filter(pk__in=witnesses).update(latitude=None, longitude=None)
    decision = desk.decide("queue/accept-many", min_confidence=0.5, item_ids=[heron["id"], amber["id"]])
    assert (photo(HERON).position is None, photo(AMBER).position is None) == (False, True)
    assert "1 more had changed" in decision["summary"]


def test_a_place_that_rests_on_a_doubted_geotag_is_not_accepted_with_many(desk):
    item = about(desk, HERON)
    for pk in (each["photo"]["id"] for each in item["matches"]):
        Proposal.objects.create(kind="geotag", question=pk, value=0, photo_id=pk, details={"matches": []})
    assert desk.post("queue/accept-many", min_confidence=0.5, item_ids=[item["id"]]).status_code == 409


def test_a_stated_place_narrows_the_search_and_a_match_outside_it_is_only_offered(desk, refresh, photo):
    lisbon = Position(38.72, -9.14)
    for k, each in enumerate(Photo.objects.filter(name__startswith="juniper")):
        Photo.objects.filter(pk=each.pk).update(latitude=lisbon.latitude + k / 10**5, longitude=lisbon.longitude)
    Photo.objects.filter(pk=photo(HERON).pk).update(place="Rua Nova, Lisbon")
    Photo.objects.filter(pk=photo(AMBER).pk).update(place="Oslo")  # where there is nothing to match
    refresh()
    item = about(desk, HERON)
    outside, *inside = item["candidates"]
    assert (item["kind"], photo(HERON).position, about(desk, AMBER)["kind"]) == ("unplaced", None, "position")
    assert (outside["name"], outside["outside"]) == ("Heron Library", True)
    assert all(distance_m(Position(**point(each)), lisbon) < 100 for each in inside)

    similar = desk.client.post(f"/api/v1/photos/{photo(HERON).pk}/search/").json()["similar"]
    assert {each["name"].split("-")[0] for each in similar} == {"juniper"}


def test_a_photo_is_placed_by_a_name(desk, photo):
    cell = int(cells_of(51.7, -1.2))
    Place.objects.create(cell=cell, title="Juniper Mill, Oxford", latitude=51.7, longitude=-1.2, wiki="en")
    found = desk.client.get("/api/v1/review/queue/places/", {"q": "juniper"}).json()
    assert [each["landmark"]["name"] for each in found[:2]] == ["Juniper Theatre", "Juniper Mill"]
    (town, *_) = desk.client.get("/api/v1/review/queue/places/", {"q": "Lisbon"}).json()
    assert town["landmark"] is None

    mill = found[1]
    desk.decide(f"queue/{about(desk, HERON)['id']}/fix", position=point(mill), **mill["landmark"])
    assert (photo(HERON).position, photo(HERON).tags[-1]) == ((51.7, -1.2), "Juniper Mill")
    assert photo(HERON).corrections["placing"]["wikipedia"].endswith("/Juniper_Mill,_Oxford")


def test_only_the_photos_that_a_change_can_help_are_searched_for_again(desk, refresh, photo, add):
    noise, was = add("noise.jpg", picture(3)), clear(desk, "juniper")
    refresh()
    Edge.objects.filter(a__in=was).delete()  # as for a faded print, which only a second look matches
    first = photo("juniper-theatre-1").pk
    desk.decide("photos/move", photo_ids=[first], position=was[first]._asdict())
    again = set(photos_to_examine())
    assert (was.keys() <= again, again & {noise.pk, photo(HERON).pk}) == (True, set())

    refresh()
    desk.decide(f"queue/{about(desk, 'juniper-theatre-2')['id']}/accept")
    sure = [item for item in desk.items("position") if item["proposed_place"]["confidence"] >= 0.9]
    assert len(sure) > 2
    assert not set(photos_to_examine()) & {item["photo"]["id"] for item in sure}


def test_importing_a_print_does_not_make_its_answer_worse(collection, town, add, tmp_path):
    """So small a print needs the second look, which its own copy would take away."""
    original = Image.open(town / "queries/query-2.jpg").convert("L")
    original.resize((original.width // 3, original.height // 3)).resize(original.size).save(tmp_path / "print.jpg")
    data = (tmp_path / "print.jpg").read_bytes()
    before = locate(data, name="", public_only=True)
    add("print.jpg", data)
    after = locate(data, name="", public_only=True)
    assert (before.status, after.status, after.similar[0].photo.name) == ("located", "located", "print.jpg")
    assert after.location.confidence >= before.location.confidence - 0.02


def test_a_search_with_one_of_the_photos_can_be_saved(desk, photo, visitor):
    result = desk.client.post(f"/photos/{photo(HERON).pk}/search/", follow=True)
    save, shown = f"{result.request['PATH_INFO']}save/", point(result.context["answer"]["location"])
    assert "Save this position and name" in result.text
    assert "Save this" not in visitor.post(f"/photos/{photo(HERON).pk}/search/", follow=True).text
    assert visitor.post(save).url.startswith("/sign-in/")

    stale = desk.client.post(save, {"seen": 0, "latitude": 1, "longitude": 1}, format="multipart", follow=True)
    assert ("Look again" in stale.text, photo(HERON).position) == (True, None)
    desk.client.post(save, {"seen": 0, **shown}, format="multipart")
    assert (photo(HERON).position, photo(HERON).position_source) == (Position(**shown), "estimate")
    assert (photo(HERON).corrections["placing"]["name"], about(desk, HERON)) == ("Heron Library", None)


def test_a_card_shows_the_record_and_calls_only_verified_photos_matches(desk, photo):
    Photo.objects.filter(pk=photo("amber-town-hall-5").pk).update(date="c. 1910", shelf_mark="PH/12")
    page = desk.client.get("/review/").text
    assert [words in page for words in ("c. 1910", "PH/12", "From a file")] == [True, True, False]

    item = Proposal.objects.get(kind="geotag")
    item.details["matches"] = [each | {"verified": False} for each in item.details["matches"]]
    item.save()
    page = desk.client.get("/review/").text
    assert [words in page for words in ("only look alike", "Matched photos")] == [True, False]
