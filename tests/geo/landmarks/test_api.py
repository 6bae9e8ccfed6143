import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from geo.landmarks.labels import name_landmarks
from geo.models import Landmark
from search.engine.evidence import explain
from search.engine.previews import preview_path
from search.models import Photo, Revision

URL = "/api/v1/landmarks/"


def names(client, **parameters):
    return [landmark["name"] for landmark in client.get(URL, parameters).json()]


@pytest.fixture
def library(collection, visitor):
    (found,) = visitor.get(URL, {"q": "heron library"}).json()
    return visitor.get(f"{URL}{found['id']}/").json()


def test_a_view_lists_only_its_own_landmarks(library, visitor):
    latitude, longitude = library["position"].values()
    bbox = f"{longitude - 1e-4},{latitude - 1e-4},{longitude + 1e-4},{latitude + 1e-4}"
    assert names(visitor, bbox=bbox) == ["Heron Library"]
    assert len(names(visitor)) == 6


def test_landmarks_with_no_position_are_listed_on_request(library, visitor):
    Landmark.objects.filter(pk=library["id"]).update(anchor=None)
    assert names(visitor, unplaced="true") == ["Heron Library"]
    assert "Heron Library" not in names(visitor, bbox="-180,-90,180,90")
    assert "None of its photos has a position" in visitor.get(f"/landmarks/{library['id']}/").text


def test_a_tag_finds_a_landmark_outside_the_view(library, visitor):
    Photo.objects.filter(title="Heron Library").update(tags=["Lesesäle"])
    name_landmarks()
    assert names(visitor, q="lesesale", bbox="100,0,101,1") == ["Heron Library"]


@pytest.mark.parametrize(("field", "value"), [("bbox", "north"), ("q", "x" * 201), ("q", "a\0b")])
def test_a_bad_parameter_is_refused_by_name(visitor, field, value):
    response = visitor.get(URL, {field: value})
    assert (response.status_code, list(response.json())) == (400, [field])


def test_aligned_photos_put_matched_points_on_one_another(library):
    centre, *others = library["views"][0]["photos"]
    assert len(others) >= 2
    for other in others:
        evidence = explain(preview_path(other["photo"]["id"]).read_bytes(), centre["photo"]["id"])
        points = evidence.tentative[evidence.inlier]
        moved = np.column_stack([points[:, :2], np.ones(len(points))]) @ np.transpose(other["to_centre"])
        assert np.median(np.linalg.norm(moved[:, :2] / moved[:, 2:] - points[:, 2:], axis=1)) < 0.015


def test_neighbours_are_the_other_landmarks_nearest_first(library):
    distances = [other["distance_m"] for other in library["neighbours"]]
    assert distances == sorted(distances)
    assert len(distances) == 5
    assert library["id"] not in [other["id"] for other in library["neighbours"]]


def test_a_private_photo_is_in_no_part_of_a_visitors_landmark(library, visitor, curator):
    landmark = Landmark.objects.get(pk=library["id"])
    members = [member["photo"]["id"] for member in library["views"][0]["photos"][1:]]
    secret = next(pk for pk in members if pk not in (landmark.iconic_id, landmark.anchor_id))
    Photo.objects.filter(pk=secret).update(public=False, name="secret.jpg")
    for url in (f"{URL}{landmark.pk}/", f"/landmarks/{landmark.pk}/"):
        assert "secret.jpg" not in (seen := visitor.get(url)).text
        assert seen.status_code == 200
        assert "secret.jpg" in curator.get(url).text


def test_a_private_landmark_exists_for_curators_alone(library, visitor, curator):
    Photo.objects.filter(landmarks=library["id"]).update(public=False)
    for url in (f"{URL}{library['id']}/", f"/landmarks/{library['id']}/"):
        assert (visitor.get(url).status_code, curator.get(url).status_code) == (404, 200)
    assert names(visitor, q="heron") == []
    assert "Heron" not in visitor.get(f"{URL}{library['neighbours'][0]['id']}/").text


def test_more_landmarks_and_photos_take_no_more_queries(library, visitor):
    def queries():
        Revision.bump()  # so that nothing is remembered from the time before
        with CaptureQueriesContext(connection) as captured:
            assert visitor.get(URL).status_code == visitor.get(f"/landmarks/{library['id']}/").status_code == 200
        return len(captured)

    many = queries()
    Landmark.objects.exclude(pk__in=[library["id"], library["neighbours"][0]["id"]]).delete()
    assert queries() == many
