import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from geo.landmarks.reconstruction.requesting import request_model
from geo.landmarks.reconstruction.showing import model_of
from geo.locate.locating import locate
from geo.models import Landmark, Reconstruction
from search.collection import add_paths
from search.common.geometry import distance_m
from search.engine.previews import preview_path


def test_cameras_are_where_the_photos_were_taken_and_face_as_they_did(build, visitor, address, truth):
    assert visitor.get(address).json()["model"] is None
    job = build()
    model = visitor.get(address).json()["model"]
    assert (job["state"], job["counts"]) == ("done", {"cameras": 6, "points": model["point_count"]})
    for camera in model["cameras"]:
        *position, heading = truth[camera["photo"]["name"]]
        assert distance_m(position, list(camera["position"].values())) < 1.5
        assert camera["heading"] == pytest.approx(heading, abs=2)
    ground, roofs = np.percentile(np.array(model["points"])[:, 2], [2, 98])
    assert -4 < ground < 0 < 8 < roofs < 30


def test_the_ply_file_is_read_by_colmap_as_the_same_points(build, visitor, address, tmp_path):
    from search.vision.structure.mapping import pycolmap

    assert visitor.get(f"{address}ply/").status_code == 404
    build()
    (tmp_path / "a.ply").write_bytes(visitor.get(f"{address}ply/").content)
    read = pycolmap.Reconstruction()
    read.import_PLY(tmp_path / "a.ply")
    rows = [[*point.xyz, *point.color] for _, point in sorted(read.points3D.items())]
    np.testing.assert_allclose(rows, visitor.get(address).json()["model"]["points"], atol=0.001)


def test_two_photos_are_refused_with_an_explanation(abbey, curator, address):
    abbey.photos.set([abbey.iconic, abbey.photos.exclude(pk=abbey.iconic_id).first()])
    refusal, standing = curator.post(address), curator.get(address).json()
    assert refusal.status_code == 400
    assert "at least 3 photos" in refusal.json()["detail"] == standing["explanation"]
    assert not standing["can_build"]


def test_without_pycolmap_it_says_how_to_get_it_and_a_model_still_serves(
    build, curator, address, camera_for, monkeypatch
):
    build()
    monkeypatch.setitem(sys.modules, "pycolmap", None)
    assert "pip install pycolmap" in curator.post(address).json()["detail"]
    assert camera_for(curator)


def test_photos_from_one_spot_fail_with_an_explanation_and_are_not_tried_again(
    abbey, build, curator, visitor, address, refresh
):
    for photo in abbey.photos.exclude(pk=abbey.iconic_id):
        Image.open(preview_path(abbey.iconic_id)).rotate(photo.pk % 6).save(preview_path(photo.pk))
    job = build()
    refresh()
    standing = curator.get(address).json()
    assert (job["state"], standing["model"], standing["job"]) == ("failed", None, None)
    assert "nearly one spot" in job["error"] == standing["explanation"]
    assert [each["id"] for each in curator.get("/api/v1/jobs/").json()["results"] if each["kind"] == job["kind"]] == [
        job["id"]
    ]
    assert visitor.get(address).json()["explanation"] == "No 3D model of this landmark has been built."


def test_a_failed_rebuild_keeps_the_earlier_model(abbey, build, curator, address):
    build()
    before = curator.get(address).json()["model"]
    for photo in abbey.photos.exclude(pk=abbey.iconic_id):
        shutil.copy(preview_path(abbey.iconic_id), preview_path(photo.pk))
    assert build()["state"] == "failed"
    assert curator.get(address).json()["model"] == before


def test_a_lost_preview_is_named(abbey, build):
    preview_path(abbey.iconic_id).unlink()
    assert build()["error"] == f"Photo {abbey.iconic_id} has lost its preview. Run `visearch refresh`."


def test_deleting_the_model_also_cancels_a_waiting_build(build, curator, address, run_jobs, camera_for):
    build()
    curator.post(address)
    assert curator.delete(address).status_code == 204
    run_jobs()
    assert not Reconstruction.objects.exists()
    assert camera_for(curator) is None


def test_a_real_walk_is_built_and_finds_a_photo_that_was_left_out(shared_data, db, run_jobs, tmp_path):
    add_paths([shared_data / f"lund/{number:02}.jpg" for number in (6, 7, 8, 10, 11, 12)], public=True)
    run_jobs()
    landmark = Landmark.objects.visible(True).first()
    request_model(landmark)
    run_jobs()
    assert len(model_of(landmark.pk, public_only=True).photos) == 6
    answer = locate((shared_data / "lund/09.jpg").read_bytes(), name="09.jpg", public_only=True)
    assert distance_m((answer.camera.latitude, answer.camera.longitude), answer.exif_location) < answer.camera.radius_m
    assert 325 < answer.camera.heading < 360  # the street runs north-north-west
    Image.open(shared_data / "lund/09.jpg").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "mirrored.png")
    mirrored = locate((tmp_path / "mirrored.png").read_bytes(), name="mirrored.png", public_only=True)
    assert mirrored.turned == "mirrored"
    assert mirrored.camera.heading == pytest.approx(answer.camera.heading, abs=1)
