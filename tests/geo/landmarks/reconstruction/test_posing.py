import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from search.common.geometry import distance_m
from search.models import Photo, Revision


def position(camera):
    return camera["latitude"], camera["longitude"]


def test_a_query_gets_its_own_camera_whatever_its_box_or_turn(build, abbey, visitor, camera_for, truth, town, tmp_path):
    build()
    plain = camera_for(visitor)
    assert distance_m(position(plain), truth["query-3.jpg"][:2]) < 1.5
    assert plain["landmark_id"] == abbey.pk
    assert 53 < plain["field_of_view"] < 68  # the range of the town's lenses

    others = {"box": camera_for(visitor, box="20,60,400,420")}
    for turn in (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180):
        Image.open(town / "queries/query-3.jpg").transpose(turn).save(tmp_path / "turned.png")
        others[turn.name] = camera_for(visitor, tmp_path / "turned.png")
    for name, camera in others.items():
        assert distance_m(position(camera), position(plain)) < 1, name
        assert camera["heading"] == pytest.approx(plain["heading"], abs=1), name
        assert camera["field_of_view"] == pytest.approx(plain["field_of_view"], abs=2), name

    # The abbey is symmetrical, so its mirror image matches as it is. No camera could have seen that.
    Image.open(town / "queries/query-3.jpg").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "turned.png")
    mirrored = camera_for(visitor, tmp_path / "turned.png")
    assert mirrored is None or distance_m(position(mirrored), position(plain)) < 1
    assert camera_for(visitor, town / "queries/query-2.jpg") is None


def test_with_no_model_a_query_pays_one_look_at_the_database(collection, visitor, camera_for):
    with CaptureQueriesContext(connection) as queries:
        assert camera_for(visitor) is None
    assert sum("geo_reconstruction" in query["sql"] for query in queries) == 1


@pytest.mark.parametrize("geotag", [(54.743, -2.399), (None, None)], ids=["one geotag", "none"])
def test_a_model_that_geotags_cannot_place_is_shown_but_gives_no_camera(
    build, abbey, visitor, address, camera_for, geotag
):
    abbey.photos.update(latitude=geotag[0], longitude=geotag[1])
    Revision.bump()
    build()
    standing = visitor.get(address).json()
    assert "not placed on the map" in standing["explanation"]
    assert standing["model"]["placement"] is None
    assert {(camera["position"], camera["heading"]) for camera in standing["model"]["cameras"]} == {(None, None)}
    assert camera_for(visitor) is None


def test_the_model_follows_its_photos_when_they_are_moved_even_across_longitude_180(build, abbey, visitor, camera_for):
    build()
    before = camera_for(visitor)
    shift = 180.0001 - before["longitude"]
    for photo in abbey.photos.all():
        Photo.objects.filter(pk=photo.pk).update(longitude=(photo.longitude + shift + 180) % 360 - 180)
    Revision.bump()
    after = camera_for(visitor)
    assert distance_m(position(after), (before["latitude"], -179.9999)) < 0.1
    assert after["heading"] == pytest.approx(before["heading"], abs=0.2)


def test_a_kept_result_gains_its_camera_once_the_model_is_built(build, visitor, town):
    with (town / "queries/query-3.jpg").open("rb") as file:
        result = visitor.post("/", {"photo": file}).json()["url"]
    assert b"3D model" not in visitor.get(result).content
    build()
    assert "facing north-west" in visitor.get(result).content.decode()
