from PIL import Image

from geo.models import Landmark, Settled
from search.collection import add_paths
from search.collection.removal import remove_source
from search.models import Photo, Source


def test_decisions_pass_to_copies_and_outlive_the_first_source(desk, photo, collection, run_jobs, visitor, tmp_path):
    theatre = photo("juniper-theatre-1").landmarks.get()
    outcast, cover, moved, *_ = members = list(theatre.photos.order_by("pk"))
    desk.decide(f"landmarks/{theatre.pk}/rename", name="Old Playhouse")
    taking = desk.decide(f"landmarks/{theatre.pk}/take-out", photo_ids=[outcast.pk])
    covering = desk.decide(f"landmarks/{theatre.pk}/cover", photo_id=cover.pk)
    moving = desk.decide("photos/move", photo_ids=[moved.pk], position={"latitude": 1, "longitude": 2})
    Settled.objects.create(question=f"position {cover.pk}")
    for member in members:
        with Image.open(member.files.get().path) as image:
            image.resize((480, 360)).save(tmp_path / member.name, quality=70)
    cover.files.update(path=tmp_path / "gone.jpg")
    add_paths([tmp_path], public=True)
    run_jobs()
    remove_source(Source.objects.get(pk=collection.pk))
    run_jobs()

    [shown] = visitor.get("/api/v1/landmarks/").json()
    assert (shown["name"], shown["photo"]["id"]) == ("Old Playhouse", Photo.objects.get(name=cover.name).pk)
    assert {each.name for each in Landmark.objects.get().photos.all()} == {each.name for each in members[1:]}
    assert Settled.objects.filter(pk=f"position {shown['photo']['id']}").exists()
    assert Photo.objects.get(name=moved.name).position == (1, 2)
    for decision in (moving, covering, taking):
        assert desk.undo(decision)["summary"].startswith("Undid: ")
    assert Photo.objects.get(name=moved.name).position is None
    [shown] = visitor.get("/api/v1/landmarks/").json()
    assert (shown["name"], shown["photo_count"]) == ("Old Playhouse", len(members))


def test_removal_of_a_source_names_the_work_that_it_would_discard(desk, photo, collection):
    def warning():
        return desk.client.get(f"/api/v1/sources/{collection.pk}/removal/").json()["warning"]

    assert warning() == ""
    theatre = photo("juniper-theatre-1")
    desk.decide(f"landmarks/{theatre.landmarks.get().pk}/rename", name="Old Playhouse")
    desk.decide("photos/move", photo_ids=[theatre.pk], position=None)
    desk.decide("photos/remove", photo_ids=[photo("twinspire-abbey-1").pk])
    assert warning().endswith(": 1 corrected position, 1 undoable removal, 1 named or edited landmark.")
