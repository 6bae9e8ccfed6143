import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from geo.export.formats import export_text
from geo.find.filters import PhotoFilter
from search.collection import add_paths
from search.collection.removal import remove_source
from search.engine.previews import preview_path
from search.formats.manifest import read_manifest
from search.models import BinnedPhoto, Photo, PhotoFile, Revision, Source
from tests.pictures import write_picture


def test_moved_photos_move_the_very_next_answer(desk, ask):
    ids = list(Photo.objects.filter(name__startswith="juniper").values_list("pk", flat=True))
    before = ask(5)["location"]
    decision = desk.decide("photos/move", photo_ids=ids, position={"latitude": -17, "longitude": -182.8})
    after = ask(5)["location"]
    assert (after["latitude"], after["longitude"]) == pytest.approx((-17, 177.2))
    assert (decision["curator"], decision["summary"]) == ("curator", "Moved 6 photos to -17.00000, 177.20000")
    desk.undo(decision)
    assert ask(5)["location"] == before


def test_corrections_survive_a_rescan_of_an_edited_file_and_leave_it_alone(desk, tmp_path, run_jobs):
    def scan(**metadata):
        written = write_picture(tmp_path / "a.jpg", 1, **metadata).read_bytes()
        add_paths([tmp_path], public=False)
        run_jobs()
        return Photo.objects.get(name="a.jpg"), written

    photo, written = scan(gps=(1, 1))
    moved = desk.decide("photos/move", photo_ids=[photo.pk], position={"latitude": 5, "longitude": 0})
    tagged = desk.decide("photos/tag", photo_ids=[photo.pk], add=["Harbour"])
    assert (tmp_path / "a.jpg").read_bytes() == written
    photo, _ = scan(gps=(2, 2))
    assert (photo.position, photo.position_source, photo.tags) == ((5, 0), "curator", ["Harbour"])
    desk.undo(tagged)
    desk.undo(moved)
    photo.refresh_from_db()
    assert (photo.position, photo.position_source, photo.tags) == ((2, 2), "camera", [])


def test_tags_are_added_once_and_removed_whatever_their_case(desk, photo):
    pk, (first, *rest) = photo("heron-library-1").pk, photo("heron-library-1").tags
    desk.decide("photos/tag", photo_ids=[pk], add=["<b>new</b>", "<B>new</b>"], remove=[first.upper()])
    desk.decide("photos/tag", photo_ids=[pk], add=["<b>new</b>"])
    assert photo("heron-library-1").tags == [*rest, "<b>new</b>"]


def test_a_removed_photo_is_gone_everywhere_and_comes_back_whole(desk, photo, ask, collection, refresh, curator):
    pk = photo("juniper-theatre-1").pk
    desk.decide("photos/tag", photo_ids=[pk], add=["kept"])
    before = Photo.objects.values().get(pk=pk)
    removal = desk.decide("photos/remove", photo_ids=[pk])
    PhotoFile.objects.update(mtime_ns=0)  # so that the rescan reads every file
    curator.post(f"/api/v1/sources/{collection.pk}/rescan/")
    refresh()
    assert pk not in [similar["id"] for similar in ask(5, curator)["similar"]]
    assert curator.get(f"/api/v1/photos/{pk}/preview/").status_code == 404
    assert "juniper-theatre-1" not in "".join(export_text("csv", PhotoFilter(public_only=False)))
    desk.undo(removal)
    refresh()
    assert Photo.objects.values().get(pk=pk) == before
    assert pk in [similar["id"] for similar in ask(5)["similar"] if similar["verified"]]
    assert photo("juniper-theatre-1").landmarks.exists()


@pytest.mark.parametrize("cause", ["age", "source"])
def test_the_bin_is_emptied_in_time_or_with_the_source(desk, photo, refresh, collection, cause):
    pk = photo("juniper-theatre-1").pk
    removal = desk.decide("photos/remove", photo_ids=[pk])
    if cause == "age":
        BinnedPhoto.objects.update(binned_at=timezone.now() - timedelta(days=31))
    else:
        remove_source(collection)
    refresh()
    assert not preview_path(pk).exists()
    assert desk.post(f"decisions/{removal['id']}/undo").status_code == 409


def test_a_curator_who_has_not_seen_anothers_change_is_refused_until_they_look(desk, colleague, photo):
    one, two = photo("heron-library-1").pk, photo("heron-library-2").pk
    desk.decide("photos/move", photo_ids=[one], position={"latitude": 1, "longitude": 1})
    assert colleague.post("photos/move", photo_ids=[one, two], position=None).status_code == 409
    assert (photo("heron-library-1").position, photo("heron-library-2").corrections) == ((1, 1), {})
    colleague.decide("photos/move", photo_ids=[two], position=None)
    colleague.items()
    colleague.decide("photos/move", photo_ids=[one], position=None)


@pytest.mark.parametrize(("verb", "body"), [("remove", {}), ("move", {"position": None})])
def test_an_undoing_says_how_many_photos_it_could_put_back(desk, photo, verb, body):
    ids = [photo(f"heron-library-{number}").pk for number in range(1, 5)]
    other = Source.objects.create(name="other", kind=Source.Kind.UPLOAD)
    other.files.set(Photo.objects.get(pk=pk).files.get() for pk in ids[:2])
    decision = desk.decide(f"photos/{verb}", photo_ids=ids, **body)
    remove_source(other)
    assert desk.undo(decision)["summary"].startswith("Undid only in part, as 2 photos have left the collection")
    assert Photo.objects.filter(pk__in=ids, latitude__isnull=False).count() == 2


def test_undoing_waits_for_later_decisions_and_is_recorded(desk, colleague, photo):
    ids = [photo("heron-library-1").pk]
    first = desk.decide("photos/move", photo_ids=ids, position=None)
    colleague.items()
    second = colleague.decide("photos/remove", photo_ids=ids)
    assert "colleague" in desk.post(f"decisions/{first['id']}/undo").json()["detail"]
    desk.undo(second)
    last = desk.undo(first)
    assert [desk.post(f"decisions/{each['id']}/undo").status_code for each in (first, last)] == [409, 409]
    history = desk.client.get("/api/v1/review/decisions/").json()["results"]
    assert [(each["curator"], bool(each["undone_by"])) for each in history] == [
        *[("curator", False)] * 2,
        ("colleague", True),
        ("curator", True),
    ]


@pytest.mark.parametrize(
    "body",
    [
        {"photo_ids": []},
        {"photo_ids": [2**70]},
        {"photo_ids": list(range(1, 5002))},
        {"position": {"latitude": 91, "longitude": 0}},
        {"position": {"latitude": "nan", "longitude": 0}},
        {"seen": None},
    ],
)
def test_a_bad_move_is_refused(desk, body):
    assert desk.post("photos/move", **{"photo_ids": [1], "position": None} | body).status_code == 400


def test_filters_choose_the_photos(desk, photo, collection):
    desk.decide("photos/tag", photo_ids=[photo("heron-library-1").pk], add=["x"])
    Photo.objects.update(taken=None)
    Photo.objects.filter(name="heron-library-2.jpg").update(
        taken=datetime(2020, 5, 1, 23, 59, tzinfo=UTC), public=False
    )
    Revision.bump()
    here = photo("heron-library-3")
    box = f"{here.longitude - 1e-6},{here.latitude - 1e-6},{here.longitude + 1e-6},{here.latitude + 1e-6}"

    def stems(**filters):
        listed = desk.client.get("/api/v1/review/photos/", filters).json()
        ids = desk.client.get("/api/v1/review/photos/ids/", filters).json()["photo_ids"]
        assert [each["id"] for each in listed["photos"]] == ids[::-1]
        return {each["name"].removesuffix(".jpg") for each in listed["photos"]}

    assert stems(position="none") == {"amber-town-hall-2", "heron-library-5"}
    assert stems(state="waiting", position="file") == {"amber-town-hall-5"}
    assert stems(state="corrected") == {"heron-library-1"}
    assert stems(taken_from="2020-05-01", taken_to="2020-05-01") == stems(state="private") == {"heron-library-2"}
    assert stems(bbox=box) == {"heron-library-3"}
    assert (len(stems(source=collection.pk)), stems(source=Source.objects.latest("pk").pk + 1)) == (36, set())


def test_an_export_labels_positions_and_only_confirmed_estimates_are_read_back(desk, photo, tmp_path):
    desk.decide(f"queue/{desk.items('geotag')[0]['id']}/accept")
    desk.decide("photos/move", photo_ids=[photo("heron-library-1").pk], position={"latitude": 1, "longitude": 1})
    text = "".join(export_text("csv", PhotoFilter(public_only=False)))
    labels = {row["position_source"] for row in csv.DictReader(io.StringIO(text))}
    assert labels == {"", "file", "curator", "estimate (confirmed)"}

    def read_back(table):
        (tmp_path / "back.csv").write_text(table)
        rows = read_manifest(tmp_path / "back.csv").rows
        return {row.path.name: (row.metadata.position, row.metadata.position_source) for row in rows}

    assert read_back(text) == {each.name: (each.position, each.position_source) for each in Photo.objects.all()}
    assert read_back(text.replace(" (confirmed)", ""))["amber-town-hall-5.jpg"] == (None, "")
