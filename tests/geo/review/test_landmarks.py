import numpy as np
import pytest
from PIL import Image

from geo.models import Landmark, LandmarkEdit
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.store import save_entries
from search.collection import add_paths
from search.collection.removal import remove_source
from search.models import Photo, Revision

ARTICLE = "https://en.wikipedia.org/wiki/Old_Playhouse"


@pytest.fixture
def theatre(photo):
    return photo("juniper-theatre-1").landmarks.get()


@pytest.fixture
def abbey(photo):
    return photo("twinspire-abbey-1").landmarks.get()


@pytest.fixture
def shown(visitor):
    """Every landmark that a visitor finds: its name, cover and photos."""

    def shown():
        listed = visitor.get("/api/v1/landmarks/").json()
        members = Landmark.photos.through.objects.order_by("photo").values_list("photo", flat=True)
        return {
            each["id"]: (each["name"], each["photo"]["id"], [*members.filter(landmark=each["id"])]) for each in listed
        }

    return shown


def members(landmark):
    return list(landmark.photos.order_by("pk").values_list("pk", flat=True))


def test_a_new_name_and_its_links_are_in_the_very_next_answer(desk, theatre, ask, visitor):
    decision = desk.decide(f"landmarks/{theatre.pk}/rename", name="Old Playhouse", wikipedia=ARTICLE, geonames_id=7)
    answer = ask(5)
    assert answer["landmarks"] == [{"name": "Old Playhouse", "wikipedia": ARTICLE, "geonames_id": 7}]
    assert "Juniper Theatre" not in answer["suggested_tags"]
    assert [each["url"] for each in answer["articles"] + answer["geonames"]] == [ARTICLE, "https://www.geonames.org/7"]
    assert [each["id"] for each in visitor.get("/api/v1/landmarks/", {"q": "playhouse"}).json()] == [theatre.pk]
    assert ask(3)["landmarks"][0]["name"] == "Twinspire Abbey"
    desk.undo(decision)
    assert ask(5)["landmarks"][0]["name"] == "Juniper Theatre"


@pytest.mark.parametrize("verb", ["rename", "hide", "cover", "take-out", "split", "merge"])
def test_an_edit_shows_at_once_survives_a_rebuild_and_can_be_undone(desk, theatre, abbey, shown, rebuild, verb):
    others = [pk for pk in members(theatre) if pk != theatre.iconic_id]
    body = {
        "rename": {"name": "Old Playhouse"},
        "hide": {"hidden": True},
        "cover": {"photo_id": others[0]},
        "take-out": {"photo_ids": [theatre.iconic_id]},
        "split": {"photo_ids": others[:2]},
        "merge": {"other_id": abbey.pk},
    }[verb]
    before = shown()
    decision = desk.decide(f"landmarks/{theatre.pk}/{verb}", **body)
    after = shown()
    expected = {
        "rename": [("Old Playhouse", members(theatre))],
        "hide": [],
        "cover": [("Juniper Theatre", before[theatre.pk][2])],
        "take-out": [("Juniper Theatre", others)],
        "split": [("Juniper Theatre", sorted([theatre.iconic_id, *others[2:]])), ("Juniper Theatre", others[:2])],
        "merge": [("Juniper Theatre", sorted(before[theatre.pk][2] + before[abbey.pk][2]))],
    }[verb]
    changed = {pk: state for pk, state in after.items() if state != before.get(pk)}
    assert [(name, photos) for name, _, photos in changed.values()] == expected
    assert len(after) - len(before) == {"hide": -1, "merge": -1, "split": 1}.get(verb, 0)
    rebuild()
    assert sorted(state[::2] for state in shown().values()) == sorted(state[::2] for state in after.values())
    assert all(shown()[pk][::2] == state[::2] for pk, state in changed.items())
    assert verb != "cover" or shown()[theatre.pk][1] == others[0]
    desk.undo(decision)
    assert (sorted(shown().values()), shown()[theatre.pk]) == (sorted(before.values()), before[theatre.pk])
    assert not LandmarkEdit.objects.exists()


def test_a_photo_that_was_taken_out_is_in_none_of_its_views(desk, theatre, visitor):
    gone = next(pk for pk in members(theatre) if pk != theatre.iconic_id)
    desk.decide(f"landmarks/{theatre.pk}/take-out", photo_ids=[gone])
    views = visitor.get(f"/api/v1/landmarks/{theatre.pk}/").json()["views"]
    assert {each["photo"]["id"] for view in views for each in view["photos"]} == set(members(theatre))


def test_an_edited_landmark_still_gains_new_photos(desk, theatre, abbey, town, tmp_path, run_jobs):
    desk.decide(f"landmarks/{abbey.pk}/merge", other_id=theatre.pk)
    Image.open(town / "queries/query-5.jpg").save(tmp_path / "new.jpg", quality=95)
    position = theatre.position
    (tmp_path / "new.csv").write_text(f"file,latitude,longitude\nnew.jpg,{position.latitude},{position.longitude}")
    add_paths([tmp_path / "new.csv"], public=True)
    run_jobs()
    assert list(Photo.objects.get(name="new.jpg").landmarks.all()) == [abbey]


def test_a_private_landmarks_name_never_reaches_a_visitor(desk, theatre, refresh, ask, curator):
    theatre.photos.exclude(pk=theatre.iconic_id).update(public=False)
    Revision.bump()
    refresh()
    desk.decide(f"landmarks/{theatre.pk}/rename", name="Our house")
    refresh()
    assert ask(5, curator)["landmarks"][0]["name"] == "Our house"
    assert "Our house" not in str(ask(5))


def test_a_public_landmark_cannot_have_a_private_cover(desk, theatre):
    private = next(pk for pk in members(theatre) if pk != theatre.iconic_id)
    Photo.objects.filter(pk=private).update(public=False)
    assert desk.post(f"landmarks/{theatre.pk}/cover", photo_id=private).status_code == 400


def test_impossible_edits_are_refused_and_change_nothing(desk, theatre, abbey, shown):
    before = shown()
    refused = [
        ("rename", {"wikipedia": "javascript:alert(1)"}, 400),
        ("rename", {"name": "", "wikipedia": ARTICLE}, 400),
        ("merge", {"other_id": theatre.pk}, 400),
        ("merge", {"other_id": 10**9}, 409),
        ("split", {"photo_ids": members(theatre)}, 400),
        ("split", {"photo_ids": members(theatre)[:1]}, 400),
        ("take-out", {"photo_ids": members(abbey)}, 409),
    ]
    for verb, body, status in refused:
        assert desk.post(f"landmarks/{theatre.pk}/{verb}", **body).status_code == status, (verb, body)
    assert (shown(), LandmarkEdit.objects.count()) == (before, 0)


def test_two_curators_cannot_rename_unawares(desk, colleague, theatre):
    desk.decide(f"landmarks/{theatre.pk}/rename", name="Old Playhouse")
    refused = colleague.post(f"landmarks/{theatre.pk}/rename", name="New Playhouse")
    assert refused.status_code == 409
    assert "Old Playhouse" in refused.json()["detail"]


def test_an_edit_goes_with_the_last_of_its_photos(desk, theatre, collection, refresh):
    desk.decide(f"landmarks/{theatre.pk}/rename", name="Old Playhouse")
    remove_source(collection)
    refresh()
    assert (Landmark.objects.count(), LandmarkEdit.objects.count()) == (0, 0)


@pytest.fixture
def answered(visitor, town):
    """The headline's name, then that of each outline and of the page that it links to."""

    def answered(path=town / "queries/query-5.jpg"):
        with path.open("rb") as file:
            answer = visitor.post("/api/v1/locate/", {"photo": file, "outlines": "true"}).json()
        assert all(len(each["points"]) >= 3 for each in answer["outlines"])
        pages = [visitor.get(f"/api/v1/landmarks/{each['landmark_id']}/").json() for each in answer["outlines"]]
        return [each["name"] for each in answer["landmarks"] + answer["outlines"] + pages]

    return answered


@pytest.mark.parametrize(("verb", "leaving"), [("take-out", [0]), ("split", [0, 1, 2]), ("split", [1, 2, 3])])
def test_every_landmark_keeps_a_view_of_its_photos_whoever_has_the_centre(
    desk, theatre, visitor, refresh, verb, leaving
):
    def views(pk):
        return visitor.get(f"/api/v1/landmarks/{pk}/").json()["views"]

    to_old = {each["photo"]["id"]: np.array(each["to_centre"]) for each in views(theatre.pk)[0]["photos"]}
    desk.decide(f"landmarks/{theatre.pk}/{verb}", photo_ids=[list(to_old)[index] for index in leaving])
    for settle in (lambda: None, refresh):
        settle()
        for landmark in Landmark.objects.filter(edit__isnull=False):
            ((centre, *others),) = [view["photos"] for view in views(landmark.pk)]
            assert sorted(each["photo"]["id"] for each in [centre, *others]) == members(landmark)
            assert centre["inliers"] is None
            for each in [centre, *others]:
                through_new = to_old[centre["photo"]["id"]] @ each["to_centre"]
                np.testing.assert_allclose(through_new, to_old[each["photo"]["id"]], atol=1e-3)


def test_a_landmark_with_no_view_shows_its_cover(theatre, visitor):
    theatre.views.all().delete()
    assert f'<img src="/api/v1/photos/{theatre.iconic_id}/preview' in visitor.get(f"/landmarks/{theatre.pk}/").text


@pytest.mark.parametrize("leaving", [slice(0, 3), slice(3, 6)])
def test_after_a_split_and_a_rename_an_answer_has_one_landmark_throughout(desk, theatre, answered, refresh, leaving):
    desk.decide(f"landmarks/{theatre.pk}/split", photo_ids=members(theatre)[leaving])
    desk.decide(f"landmarks/{theatre.pk}/rename", name="Old Playhouse")
    before = answered()
    assert before in (["Old Playhouse"] * 3, ["Juniper Theatre"] * 3)
    refresh()
    assert answered() == before


def test_a_part_that_was_split_off_heads_the_answer_with_the_name_of_its_own_captions(desk, theatre, answered, town):
    part = theatre.photos.order_by("pk")[:2]
    Photo.objects.filter(pk__in=[each.pk for each in part]).update(title="Stage Door", tags=[])
    shown = town / "reference" / part[0].name
    desk.decide(f"landmarks/{theatre.pk}/split", photo_ids=[each.pk for each in part])
    names = answered(shown)
    assert [names[0], *names[-2:]] == ["Stage Door"] * 3


def test_a_new_name_is_given_even_when_the_best_match_was_taken_out(desk, theatre, answered, town):
    cover = theatre.iconic
    desk.decide(f"landmarks/{theatre.pk}/take-out", photo_ids=[cover.pk])
    desk.decide(f"landmarks/{theatre.pk}/rename", name="Old Playhouse")
    assert answered() == answered(town / "reference" / cover.name) == ["Old Playhouse"] * 3


def test_a_name_that_was_taken_away_does_not_come_back_as_a_title(desk, theatre, ask):
    desk.decide(f"landmarks/{theatre.pk}/rename", name="")
    answer = ask(5)
    assert (answer["landmarks"], answer["title"]) == ([], None)


def test_a_new_name_takes_the_links_of_its_own_entry(desk, theatre):
    save_entries([Entry("Tom Tower", *theatre.position, wiki="en")])
    tower, address = "https://en.wikipedia.org/wiki/Tom_Tower", f"/api/v1/review/landmarks/{theatre.pk}/"
    offered = [desk.client.get(f"{address}entry/", {"name": name}).json()["entry"] for name in ("tom tower", "Big Top")]
    assert offered == [{"name": "Tom Tower", "wikipedia": tower, "geonames_id": None}, None]
    for given, linked in [
        ({"name": "Old Playhouse", "wikipedia": ARTICLE}, ARTICLE),
        ({"name": "The Playhouse"}, ARTICLE),
        ({"name": "Tom Tower"}, tower),
    ]:
        desk.decide(f"landmarks/{theatre.pk}/rename", **given)
        assert desk.client.get(address).json()["wikipedia"] == linked


def test_a_hidden_landmark_is_listed_by_name_and_a_merge_into_it_says_so(desk, theatre, abbey, refresh):
    desk.decide(f"landmarks/{theatre.pk}/hide", hidden=True)
    refresh()
    assert "Juniper Theatre" in desk.client.get("/review/hidden/").text
    assert [each["name"] for each in desk.client.get("/api/v1/review/landmarks/hidden/").json()] == ["Juniper Theatre"]
    assert desk.decide(f"landmarks/{theatre.pk}/merge", other_id=abbey.pk)["summary"].endswith("which is hidden")


def test_a_merged_landmarks_address_leads_to_where_it_went(desk, theatre, abbey, photo, visitor):
    library = photo("heron-library-1").landmarks.get()
    first = desk.decide(f"landmarks/{abbey.pk}/merge", other_id=theatre.pk)
    second = desk.decide(f"landmarks/{library.pk}/merge", other_id=abbey.pk)
    for client, address in [
        (visitor, "/landmarks/{}/"),
        (visitor, "/api/v1/landmarks/{}/"),
        (visitor, "/api/v1/landmarks/{}/3d/"),
        (visitor, "/api/v1/landmarks/{}/3d/ply/"),
        (desk.client, "/review/landmarks/{}/"),
    ]:
        response = client.get(address.format(theatre.pk))
        assert (response.status_code, response.url) == (302, address.format(library.pk))
    hiding = desk.decide(f"landmarks/{library.pk}/hide", hidden=True)
    assert visitor.get(f"/landmarks/{theatre.pk}/").status_code == 404
    for decision in (hiding, second, first):
        desk.undo(decision)
    assert visitor.get(f"/landmarks/{theatre.pk}/").status_code == 200


def test_a_curator_is_told_why_another_landmark_is_on_screen(desk, theatre, abbey):
    desk.decide(f"landmarks/{abbey.pk}/merge", other_id=theatre.pk)
    address = f"/review/landmarks/{theatre.pk}/"
    desk.client.get(address, headers={"X-Part": "live"}, follow=True)  # the page's script, which then reloads
    assert desk.client.get(address, follow=True).text.count("has been merged into this one") == 1


@pytest.mark.parametrize("verb", ["take-out", "split", "merge"])
def test_undoing_an_edit_says_if_photos_have_gone_meanwhile(desk, theatre, abbey, verb):
    leaving = members(abbey if verb == "merge" else theatre)[:3]
    decision = desk.decide(f"landmarks/{theatre.pk}/{verb}", photo_ids=leaving, other_id=abbey.pk)
    desk.decide("photos/remove", photo_ids=leaving[:2])
    assert desk.undo(decision)["summary"].startswith("Undid only in part, as 2 photos have left the collection")
