import pytest
from PIL import Image

from geo.models import Landmark, LandmarkEdit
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
