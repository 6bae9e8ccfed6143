import pytest
from PIL import Image

from geo.locate.answer import Location
from geo.models import Examination, Landmark, Proposal
from geo.review.examining import photos_to_examine
from geo.review.opinions import Opinion, Supporter
from search.collection import add_paths
from search.collection.removal import remove_photos
from search.common.geometry import distance_m
from search.models import Photo, PhotoFile, Revision

ELSEWHERE = {"latitude": 12.5, "longitude": 0}


def point(place):
    return place["latitude"], place["longitude"]


def test_the_towns_flaws_are_queued_most_valuable_first(desk):
    items = desk.items()
    assert [item["kind"] for item in items] == ["geotag", "position", "position", *["landmark"] * 6]
    assert items[0]["photo"]["name"] == "amber-town-hall-5.jpg"
    assert {item["photo"]["name"] for item in items[1:3]} == {"amber-town-hall-2.jpg", "heron-library-5.jpg"}
    for item in items[:3]:
        assert item["matches"][0]["photo"]["title"] == item["photo"]["title"]
        assert distance_m(point(item["proposed_place"]), point(item["matches"][0]["photo"]["position"])) < 60


def test_a_proposal_has_a_verified_match_and_the_confidence_of_a_search(desk):
    for item in desk.items("position"):
        answer = desk.client.post(f"/api/v1/photos/{item['photo']['id']}/search/").json()
        assert item["matches"][0]["verified"]
        assert item["proposed_place"]["confidence"] == pytest.approx(answer["location"]["confidence"], abs=0.02)


@pytest.mark.parametrize("verified", [0, 1, 2])
def test_one_verified_match_can_place_a_photo_but_it_takes_two_to_move_one(verified):
    place = Location(latitude=51.755, longitude=-1.26, radius_m=40, confidence=0.75)
    witnesses = [Supporter(k, 10, k < verified) for k in range(3)]
    opinion = Opinion(location=place, witnesses=witnesses, away_m=83_000, odds=3, local_odds=-3)
    assert (opinion.is_founded, opinion.contradicts_geotag) == (verified > 0, verified > 1)


def test_an_estimate_is_no_position_until_it_is_accepted(desk, ask):
    (item,) = [item for item in desk.items("position") if item["photo"]["name"].startswith("heron")]

    def in_answer():
        (similar,) = [each for each in ask(2)["similar"] if each["id"] == item["photo"]["id"]]
        return similar["role"], similar["position_source"]

    assert in_answer() == ("no_position", "")
    decision = desk.decide(f"queue/{item['id']}/accept")
    assert in_answer() == ("supports", "estimate")
    desk.undo(decision)
    assert in_answer() == ("no_position", "")
    assert item in desk.items("position")


def test_a_fixed_position_is_the_curators_and_is_not_doubted(desk, photo, refresh):
    desk.decide(f"queue/{desk.items('geotag')[0]['id']}/fix", position=ELSEWHERE)
    refresh()
    fixed = photo("amber-town-hall-5")
    assert (fixed.position, fixed.position_source, desk.items("geotag")) == ((12.5, 0), "curator", [])


def test_rejected_proposals_never_return(desk, rebuild, photo):
    tagged = photo("amber-town-hall-5").position
    for item in desk.items():
        desk.decide(f"queue/{item['id']}/reject")
    Examination.objects.all().delete()
    rebuild()
    assert (desk.items(), photo("amber-town-hall-5").position) == ([], tagged)
    assert not Landmark.objects.visible(public_only=False).exists()


def test_a_skipped_item_goes_to_the_back(desk):
    first = desk.items()[0]
    assert desk.post(f"queue/{first['id']}/skip").status_code == 204
    assert desk.items()[-1] == first


@pytest.mark.parametrize("kind", ["geotag", "landmark"])
def test_a_fix_with_nothing_in_it_changes_nothing(desk, kind):
    item = desk.items(kind)[0]
    assert desk.post(f"queue/{item['id']}/fix").status_code == 400
    assert desk.items(kind)[0] == item


def test_the_second_curator_to_answer_is_told_who_was_first(desk, colleague):
    (item,), _ = desk.items("geotag"), colleague.items()
    desk.decide(f"queue/{item['id']}/reject")
    refused = colleague.post(f"queue/{item['id']}/accept")
    assert (refused.status_code, refused.json()["detail"].split()[0]) == (409, "curator")


def test_a_proposal_about_an_older_geotag_is_not_applied(desk):
    (item,) = desk.items("geotag")
    Photo.objects.filter(pk=item["photo"]["id"]).update(**ELSEWHERE)
    assert desk.post(f"queue/{item['id']}/accept").status_code == 409


@pytest.mark.parametrize(("verb", "left"), [("accept", "juniper-theatre-1.jpg"), ("fix", "small.jpg")])
def test_a_smaller_copy_is_a_likely_duplicate(desk, town, tmp_path, run_jobs, verb, left):
    original = Image.open(town / "reference/juniper-theatre-1.jpg")
    original.resize((original.width * 3 // 4, original.height * 3 // 4)).save(tmp_path / "small.jpg", quality=70)
    add_paths([tmp_path / "small.jpg"], public=True)
    run_jobs()
    (item,) = desk.items("duplicate")
    desk.decide(f"queue/{item['id']}/{verb}")
    assert [photo.name for photo in Photo.objects.filter(name__in=["small.jpg", "juniper-theatre-1.jpg"])] == [left]


def test_a_name_that_few_captions_give_is_doubtful_and_goes_if_rejected(desk, photo, refresh, ask):
    Photo.objects.filter(name__startswith="juniper").exclude(name="juniper-theatre-1.jpg").update(title="", tags=[])
    refresh()
    (item,) = desk.items("name")
    assert (item["proposed_name"]["name"], item["proposed_name"]["mentions"]) == ("Juniper Theatre", 1)
    desk.decide(f"queue/{item['id']}/reject")
    assert ask(5)["landmarks"] == []


def test_only_what_changed_and_its_matches_are_examined_again(desk, photo):
    assert photos_to_examine() == []
    moved = photo("juniper-theatre-1")
    desk.decide("photos/move", photo_ids=[moved.pk], position=None)
    again = Photo.objects.filter(pk__in=photos_to_examine())
    assert moved in again
    assert 1 < len(again) <= 12


def test_a_proposal_outlives_the_removal_of_its_best_match(desk, refresh):
    (item,) = desk.items("geotag")
    remove_photos([item["matches"][0]["photo"]["id"]])
    refresh()
    assert [each["photo"] for each in desk.items("geotag")] == [item["photo"]]


def test_a_refresh_with_nothing_new_leaves_the_queue_and_the_caches_alone(desk, refresh):
    refresh()
    before = desk.items(), Revision.current()
    refresh()
    assert (desk.items(), Revision.current()) == before


def test_a_doubted_geotag_cannot_settle_an_answer_by_itself(desk, photo, visitor):
    liar = photo("amber-town-hall-5")
    others = Photo.objects.filter(name__startswith="amber").exclude(pk=liar.pk)
    others.update(public=False)
    Proposal.objects.filter(photo=liar).update(lead=photo("juniper-theatre-1"))  # any public witness
    Revision.bump()

    def status():
        with PhotoFile.objects.get(photo=liar).path.open("rb") as file:
            return visitor.post("/api/v1/locate/", {"photo": file}).json()["status"]

    assert status() != "located"
    desk.decide(f"queue/{desk.items('geotag')[0]['id']}/reject")
    assert status() == "located"
