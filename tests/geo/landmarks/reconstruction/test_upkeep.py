"""What becomes of a model as its photos and its landmark change, and who may see it meanwhile."""

import pytest

from geo.models import Landmark, Reconstruction
from search.collection.removal import remove_photos
from search.collection.sources import set_public
from search.models import Job, Photo, Revision

SEEN = {"seen": 10**9}


@pytest.fixture
def spare(abbey):
    """A photo that the landmark is neither pictured nor placed by."""
    return abbey.photos.exclude(pk__in=[abbey.iconic_id, abbey.anchor_id]).earliest("pk")


@pytest.fixture
def cameras(address):
    def cameras(client):
        model = client.get(address).json().get("model")
        return model and {camera["photo"]["id"] for camera in model["cameras"]}

    return cameras


def make_private(photo):
    Photo.objects.filter(pk=photo.pk).update(public=False)
    Revision.bump()


def test_a_visitors_model_is_the_one_that_the_public_photos_alone_give(
    build, spare, visitor, curator, address, cameras, abbey
):
    make_private(spare)
    build()
    assert cameras(curator) - cameras(visitor) == {spare.pk}
    beside_private = visitor.get(address).json(), visitor.get(f"{address}ply/").content
    spare.delete()
    Reconstruction.objects.all().delete()
    build()
    assert (visitor.get(address).json(), visitor.get(f"{address}ply/").content) == beside_private


def test_a_photo_made_private_withdraws_the_model_from_visitors_until_it_is_rebuilt(
    build, spare, visitor, curator, address, cameras, camera_for, refresh, abbey
):
    build()
    everything = cameras(visitor)
    make_private(spare)
    assert (cameras(visitor), camera_for(visitor), visitor.get(f"{address}ply/").status_code) == (None, None, 404)
    assert b"In 3D" not in visitor.get(f"/landmarks/{abbey.pk}/").content
    assert cameras(curator) == everything
    refresh()
    assert cameras(visitor) == everything - {spare.pk}
    assert camera_for(visitor)


def test_publishing_the_photos_publishes_their_model(collection, build, visitor, cameras, run_jobs, refresh):
    set_public(collection, False)
    build()
    assert cameras(visitor) is None
    set_public(collection, True)
    refresh()
    assert len(cameras(visitor)) == 6
    assert Job.objects.filter(kind="reconstruction").count() == 1


def test_a_removed_photo_takes_the_model_with_it_and_a_new_one_is_built(build, spare, curator, cameras, run_jobs):
    build()
    everything, old = cameras(curator), Reconstruction.objects.get().pk
    remove_photos([spare.pk])
    assert cameras(curator) is None
    run_jobs()
    assert cameras(curator) == everything - {spare.pk}
    assert Reconstruction.objects.get().pk != old


def test_a_split_leaves_the_landmark_a_model_of_its_own_photos(build, abbey, curator, cameras, run_jobs):
    build()
    ids = list(abbey.photos.order_by("name").values_list("pk", flat=True))
    curator.post(f"/api/v1/review/landmarks/{abbey.pk}/split/", {**SEEN, "photo_ids": ids[:2]}, format="json")
    run_jobs()
    assert cameras(curator) == set(ids[2:])


def test_a_merge_builds_the_model_again_once(build, abbey, curator, cameras, run_jobs, refresh):
    build()
    other = Landmark.objects.get(photos__name="juniper-theatre-1.jpg")
    curator.post(f"/api/v1/review/landmarks/{abbey.pk}/merge/", {**SEEN, "other_id": other.pk}, format="json")
    assert len(cameras(curator)) == 6
    run_jobs()
    refresh()
    assert Reconstruction.objects.get().chosen_from == 12
    assert Job.objects.filter(kind="reconstruction").count() == 2


def test_undoing_a_merge_brings_the_model_back_unless_it_has_lost_a_photo(
    build, abbey, spare, curator, address, cameras, camera_for, refresh
):
    def merge():
        path = f"/api/v1/review/landmarks/{theatre.pk}/merge/"
        decision = curator.post(path, {**SEEN, "other_id": abbey.pk}, format="json").json()
        assert Job.objects.filter(kind="reconstruction", params__landmark=theatre.pk).delete()[0]  # to save time
        return f"/api/v1/review/decisions/{decision['id']}/undo/"

    build()
    theatre, model = Landmark.objects.get(photos__name="juniper-theatre-1.jpg"), curator.get(address).json()["model"]
    undo = merge()
    refresh()
    assert camera_for(curator) is None
    curator.post(undo)
    assert curator.get(address).json()["model"] == model
    merge()
    remove_photos([spare.pk])
    refresh()
    assert not Reconstruction.objects.exists()


def test_a_model_from_when_the_landmark_was_much_larger_is_built_again(build, refresh):
    build()
    Reconstruction.objects.update(chosen_from=12)
    refresh()
    assert Reconstruction.objects.get().chosen_from == 6


def test_a_hidden_landmark_gives_no_model_and_no_camera(build, abbey, curator, visitor, address, camera_for):
    build()
    curator.post(f"/api/v1/review/landmarks/{abbey.pk}/hide/", {**SEEN, "hidden": True}, format="json")
    assert (visitor.get(address).status_code, camera_for(visitor)) == (404, None)


def test_a_visitor_is_not_told_of_a_build_under_way(curator, visitor, address):
    curator.post(address)
    assert curator.get(address).json()["job"]["state"] == "queued"
    assert visitor.get(address).json()["job"] is None


@pytest.fixture
def outsider(abbey, spare):
    """A photo taken beside the landmark's, which belongs to no landmark."""
    abbey.photos.remove(spare)
    return spare


def test_a_small_landmark_takes_in_the_photos_around_it_and_visitors_only_the_public_ones(
    outsider, build, curator, visitor, cameras
):
    make_private(outsider)
    build()
    assert len(cameras(visitor)) == 5
    assert cameras(curator) - cameras(visitor) == {outsider.pk}


def test_a_matching_photo_from_far_away_is_not_taken_in(outsider, build, curator, cameras):
    Photo.objects.filter(pk=outsider.pk).update(latitude=outsider.latitude + 0.002)
    build()
    assert len(cameras(curator)) == 5
