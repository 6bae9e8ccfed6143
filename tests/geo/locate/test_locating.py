import csv
import shutil
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from geo.locate.answer import Reason, Role, Status
from geo.locate.locating import locate
from search.collection import add_paths, set_public
from search.common.geometry import Area, Box, Position, distance_m
from search.formats.decode import decode, encode_jpeg
from search.models import Edge


@pytest.fixture(scope="module")
def truth(town):
    with (town / "queries.csv").open() as table:
        return [Position(float(row["latitude"]), float(row["longitude"])) for row in csv.DictReader(table)]


@pytest.fixture
def pixels_of(town):
    return lambda number: decode((town / "queries" / f"query-{number}.jpg").read_bytes()).pixels


def ask(pixels, **options):
    data = encode_jpeg(np.ascontiguousarray(pixels), max_side=2000)
    return locate(data, name="query.jpg", **{"public_only": True, **options})


def error_m(answer, position):
    return distance_m(position, (answer.location.latitude, answer.location.longitude))


@pytest.mark.parametrize("number", range(1, 7))
def test_a_covered_photo_is_located_within_its_radius(collection, pixels_of, truth, number):
    answer = ask(pixels_of(number))
    assert (answer.status, answer.recognised, answer.turned) == (Status.LOCATED, True, None)
    assert error_m(answer, truth[number - 1]) < min(25, answer.location.radius_m)


@pytest.mark.parametrize("number", [7, 8])
def test_a_building_that_is_not_in_the_collection_is_unknown(collection, pixels_of, number):
    answer = ask(pixels_of(number))
    assert (answer.status, answer.reason, answer.location) == (Status.UNKNOWN, Reason.NO_MATCH, None)
    assert not answer.recognised
    assert answer.best_guess is not None


def test_each_similar_photo_is_given_its_part(collection, pixels_of):
    similar = ask(pixels_of(1), top=36).similar
    roles = {each.photo.name: each.role for each in similar if each.verified}
    assert roles.pop("amber-town-hall-5.jpg") == Role.WRONG_GEOTAG
    assert roles.pop("amber-town-hall-2.jpg") == Role.NO_POSITION
    assert roles == {f"amber-town-hall-{n}.jpg": Role.SUPPORTS for n in (1, 3, 4, 6)}
    assert [each.score for each in similar] == sorted((each.score for each in similar), reverse=True)


def test_a_box_decides_which_of_two_buildings_is_meant(collection, pixels_of, truth):
    both = np.hstack([pixels_of(2), pixels_of(3)])
    assert error_m(ask(both, box=Box(0, 0, 640, 480)), truth[1]) < 25
    assert error_m(ask(both, box=Box(640, 0, 1280, 480)), truth[2]) < 25


def test_two_buildings_in_one_picture_are_a_close_call(collection, pixels_of, truth):
    answer = ask(np.hstack([pixels_of(4), pixels_of(5)]))
    places = [answer.location, *answer.runners_up]
    assert answer.status == Status.LIKELY
    assert sorted(int(distance_m(truth, (p.latitude, p.longitude)).argmin()) for p in places) == [3, 4]


def test_a_hint_settles_a_close_call(collection, pixels_of, truth):
    answer = ask(np.hstack([pixels_of(4), pixels_of(5)]), hint=Area(truth[4], 100))
    assert answer.status == Status.LOCATED
    assert all(distance_m(each.photo.position, truth[4]) <= 100 for each in answer.similar)


def test_a_wrong_hint_does_not_force_an_answer(collection, pixels_of, truth):
    assert ask(pixels_of(4), hint=Area(truth[4], 100)).status == Status.UNKNOWN
    assert ask(pixels_of(4), hint=Area(Position(0, 10), 100)).reason == Reason.NOTHING_IN_HINT


@pytest.mark.parametrize(
    ("spoil", "turned"),
    [(np.rot90, "right"), (lambda p: np.rot90(p, 2), "upside_down"), (lambda p: np.rot90(p, 3), "left")],
)
def test_a_photo_on_its_side_is_located(collection, pixels_of, truth, spoil, turned):
    answer = ask(spoil(pixels_of(3)))
    assert (answer.status, answer.turned) == (Status.LOCATED, turned)
    assert error_m(answer, truth[2]) < 25


def test_a_tilted_photo_is_located(collection, pixels_of, truth):
    answer = ask(cv2.warpAffine(pixels_of(3), cv2.getRotationMatrix2D((320, 240), 38, 1.6), (640, 480)))
    assert (answer.status, answer.turned) == (Status.LOCATED, "straightened")
    assert error_m(answer, truth[2]) < 25


def test_a_mirrored_photo_is_located(collection, pixels_of, truth):
    answer = ask(pixels_of(1)[:, 330:][:, ::-1])
    assert (answer.status, answer.turned) == (Status.LOCATED, "mirrored")
    assert error_m(answer, truth[0]) < 25


def test_a_blank_photo_has_too_little_detail(collection):
    assert ask(np.full((480, 640, 3), 200, np.uint8)).reason == Reason.TOO_LITTLE_DETAIL


def test_a_photo_of_one_blob_is_imported_and_has_too_little_detail(collection, run_jobs, tmp_path):
    pixels = cv2.GaussianBlur(cv2.circle(np.zeros((480, 640, 3), np.uint8), (320, 240), 6, (255,) * 3, -1), (0, 0), 4)
    Image.fromarray(pixels).save(tmp_path / "blob.png")
    (job,) = add_paths([tmp_path / "blob.png"], public=True)
    run_jobs()
    job.refresh_from_db()
    assert job.counts["added"] == 1
    assert ask(pixels).reason == Reason.TOO_LITTLE_DETAIL


def test_an_empty_collection_says_so(db, pixels_of):
    answer = ask(pixels_of(1))
    assert (answer.reason, answer.similar, answer.best_guess) == (Reason.EMPTY_COLLECTION, [], None)


@pytest.mark.parametrize("count", [1, 3])
def test_a_tiny_collection_works(db, run_jobs, town, tmp_path, pixels_of, count):
    lines = (town / "reference.csv").read_text().splitlines()
    shutil.copytree(town / "reference", tmp_path / "reference")
    (tmp_path / "few.csv").write_text("\n".join([lines[0], *lines[15::6][:count]]))
    add_paths([tmp_path / "few.csv"], public=True)
    run_jobs()

    answer = ask(pixels_of(3))

    assert (answer.status, len(answer.similar)) == (Status.LOCATED, count)
    assert ask(pixels_of(8)).status == Status.UNKNOWN


def test_photos_without_a_position_are_recognised_but_not_placed(db, run_jobs, town, pixels_of):
    add_paths([town / "reference" / "heron-library-3.jpg"], public=True)
    run_jobs()
    answer = ask(pixels_of(2))
    assert (answer.status, answer.recognised, answer.reason) == (Status.UNKNOWN, True, Reason.MATCHES_HAVE_NO_POSITION)


def test_private_photos_tell_a_visitor_nothing(collection, pixels_of):
    set_public(collection, False)
    answer = ask(pixels_of(1))
    assert (answer.reason, answer.best_guess, answer.similar) == (Reason.EMPTY_COLLECTION, None, [])
    assert ask(pixels_of(1), public_only=False).status == Status.LOCATED


def test_the_photos_own_gps_is_reported_and_not_used(collection, pixels_of, truth):
    exif, data = Image.Exif(), BytesIO()
    exif[0x8825] = {1: "N", 2: (10, 0, 0), 3: "E", 4: (20, 0, 0)}
    Image.fromarray(pixels_of(2)).save(data, "JPEG", exif=exif)
    answer = locate(data.getvalue(), name="tagged.jpg", public_only=True)
    assert answer.exif_location == (10, 20)
    assert error_m(answer, truth[1]) < 25


def test_a_photo_that_only_matches_a_match_is_reached_through_it(collection, run_jobs, tmp_path, pixels_of):
    street = np.hstack([pixels_of(7), pixels_of(8)])
    for name, pixels in (("bridge", street[:, 320:960]), ("beyond", street[:, 640:])):
        Image.fromarray(pixels).save(tmp_path / f"{name}.jpg", quality=90)
    add_paths([tmp_path], public=True)
    run_jobs()

    first, second, third = ask(street[:, :620], top=3).similar

    assert (first.photo.name, first.verified) == ("bridge.jpg", True)
    assert (second.photo.name, second.verified, second.via) == ("beyond.jpg", False, first.photo.pk)
    assert third.via is None


def watermark(pixels):
    cv2.putText(pixels, "(c) STOCK ARCHIVE", (90, 260), cv2.FONT_HERSHEY_TRIPLEX, 1.4, (255, 255, 255), 3)


def date_stamp(pixels):
    cv2.putText(pixels, "24 08 2019 17:35", (300, 455), 0, 1.1, (255, 160, 0), 3)


def frame(pixels):
    pattern = cv2.resize(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8), (640, 480))
    pattern[45:-45, 45:-45] = pixels[45:-45, 45:-45]
    pixels[:] = pattern


def dashboard(pixels):
    pixels[350:] = cv2.resize(np.random.default_rng(0).integers(0, 120, (13, 64, 3), np.uint8), (640, 130))


@pytest.mark.parametrize("overlay", [watermark, date_stamp, frame, dashboard])
@pytest.mark.parametrize("marked", [1, 6])
def test_a_shared_overlay_locates_nothing(db, run_jobs, tmp_path, pixels_of, truth, overlay, marked):
    def with_overlay(number):
        pixels = pixels_of(number).copy()
        overlay(pixels)
        return pixels

    for number in range(1, 7):
        Image.fromarray(with_overlay(number) if number <= marked else pixels_of(number)).save(
            tmp_path / f"{number}.jpg"
        )
    rows = [f"{number}.jpg,{latitude},{longitude}" for number, (latitude, longitude) in enumerate(truth[:6], 1)]
    (tmp_path / "photos.csv").write_text("\n".join(["file,latitude,longitude", *rows]))
    add_paths([tmp_path / "photos.csv"], public=True)
    run_jobs()

    for number in (7, 8):
        answer = ask(with_overlay(number))
        assert (answer.status, answer.recognised) == (Status.UNKNOWN, False)
    assert not Edge.objects.filter(odds__gt=0.5).exists()
    assert ask(with_overlay(1)).status == Status.LOCATED
