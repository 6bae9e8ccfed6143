"""What may count as evidence of a place, and what may be called verified."""

import csv
import shutil

import cv2
import numpy as np
import pytest

from geo.locate.answer import Status
from geo.locate.locating import locate
from search.collection import add_paths
from search.common.geometry import Area
from search.engine.describing import describe
from search.engine.evidence import explain
from search.engine.previews import preview_path
from search.formats.decode import decode, encode_jpeg
from search.models import Edge, Photo


def ask(pixels, **options):
    return locate(encode_jpeg(np.ascontiguousarray(pixels), max_side=2000), name="q.jpg", public_only=True, **options)


@pytest.fixture
def library(town):
    return decode((town / "queries" / "query-2.jpg").read_bytes()).pixels


@pytest.fixture
def at_night(library):
    """Walls that were dark in the day are lit, and the other way round, so that SIFT finds little."""
    return (255 - library) // 2


def test_sky_and_paving_have_no_weight_and_the_building_has(collection, library):
    photo = describe(library)
    weights = photo.scenery.patch_weights.reshape(photo.grid)
    assert weights[0].mean() < 0.1
    assert weights[-1].mean() < 0.1
    assert weights[8:11, 6:15].mean() > 0.9


def test_a_shared_sky_links_nothing_even_in_a_collection_of_two(db, run_jobs, town, tmp_path, shared_data):
    sky = decode((shared_data / "landmarks" / "queries" / "4dbd767e8512.jpg").read_bytes()).pixels
    sky = cv2.resize(sky[: len(sky) // 2, : sky.shape[1] // 3], (700, 300))
    for number, shift in ((7, 0), (8, 60)):
        below = cv2.resize(decode((town / "queries" / f"query-{number}.jpg").read_bytes()).pixels, (640, 240))
        pixels = np.vstack([sky[:, shift : shift + 640], below])
        (tmp_path / f"{number}.jpg").write_bytes(encode_jpeg(pixels, max_side=640))
    add_paths([tmp_path], public=True)
    run_jobs()
    assert not Edge.objects.exists()


def test_a_second_look_verifies_what_stored_features_cannot(collection, at_night):
    answer = ask(at_night)
    best = answer.similar[0]
    assert (answer.status, best.photo.name[:13], best.verified) == (Status.LOCATED, "heron-library", True)
    assert explain(encode_jpeg(at_night, max_side=2000), best.photo.pk).inlier.sum() == best.inliers


@pytest.mark.parametrize("remains", [None, b"", b"not a picture"])
def test_a_lost_preview_costs_only_the_second_look(collection, at_night, remains):
    for photo_id in Photo.objects.values_list("pk", flat=True):
        preview_path(photo_id).unlink()
        if remains is not None:
            preview_path(photo_id).write_bytes(remains)
    best = ask(at_night).similar[0]
    assert best.photo.name.startswith("heron-library")
    assert not best.verified


@pytest.mark.parametrize("radius_m", [60, 300, 2000])
def test_a_hint_of_the_right_area_loses_nothing(collection, at_night, radius_m):
    plain = ask(at_night).location
    assert ask(at_night, hint=Area(plain.position, radius_m)).location.confidence >= plain.confidence


def test_a_cloud_and_a_few_points_do_not_locate_a_street_in_a_park(db, run_jobs, shared_data, tmp_path):
    london = shared_data / "london"
    with (london / "reference.csv").open() as table:
        rows = list(csv.reader(table))[:121]
    (tmp_path / "reference").mkdir()
    for name, *_ in rows[1:]:
        shutil.copy(london / name, tmp_path / name)
    (tmp_path / "few.csv").write_text("\n".join(map(",".join, rows)))
    add_paths([tmp_path / "few.csv"], public=True)
    run_jobs()

    answer = locate((london / "queries" / "5826d69328d9.jpg").read_bytes(), name="street.jpg", public_only=True)

    assert (answer.status, answer.recognised) == (Status.UNKNOWN, False)
