from io import BytesIO

import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, ImageOps

from geo.models import Landmark
from search.models import Photo, Revision
from search.vision.scenes.outline import hull, overlap, without_strays


@pytest.fixture
def photo(town, collection):
    return lambda number: Image.open(town / f"queries/query-{number}.jpg")


def outlines(client, picture, **fields):
    data = BytesIO()
    picture.save(data, "JPEG", quality=92)
    upload = SimpleUploadedFile("mine.jpg", data.getvalue())
    return client.post("/api/v1/locate/", {"photo": upload, "outlines": "true", **fields}).json()["outlines"]


def bounds(outline):
    return np.array([*np.min(outline["points"], axis=0), *np.max(outline["points"], axis=0)])


def beside(left, right):
    both = Image.new("RGB", (left.width + right.width, left.height))
    both.paste(left)
    both.paste(right, (left.width, 0))
    return both


def test_two_landmarks_are_each_outlined_in_their_own_half(photo, visitor):
    found = {outline["name"]: outline for outline in outlines(visitor, beside(photo(1), photo(2)))}
    assert found.keys() == {"Amber Town Hall", "Heron Library"}
    assert bounds(found["Amber Town Hall"])[2] < 0.52
    assert bounds(found["Heron Library"])[0] > 0.48
    for name, outline in found.items():
        assert visitor.get(f"/api/v1/landmarks/{outline['landmark_id']}/").json()["name"] == name


def test_an_outline_takes_in_the_spire_and_the_roof_but_not_the_sky_beside_them(photo, visitor):
    (outline,) = outlines(visitor, photo(1))
    spots = {
        "spire": (0.45, 0.24),
        "roof": (0.62, 0.47),
        "wall": (0.5, 0.78),
        "sky": (0.58, 0.34),
        "ground": (0.5, 0.95),
    }
    inside = {
        name for name, spot in spots.items() if cv2.pointPolygonTest(np.float32(outline["points"]), spot, False) > 0
    }
    assert inside == {"spire", "roof", "wall"}


def test_the_scene_outlines_a_part_that_is_hidden_in_the_photo(photo, visitor):
    whole = photo(1)
    (plain,) = outlines(visitor, whole)
    left, _, right, _ = bounds(plain)
    whole.paste("grey", (int((0.4 * left + 0.6 * right) * whole.width), 0, whole.width, whole.height))
    (covered,) = outlines(visitor, whole)
    np.testing.assert_allclose(bounds(covered), bounds(plain), atol=0.06)


def test_an_outline_follows_a_turned_photo(photo, visitor):
    left, top, right, bottom = bounds(*outlines(visitor, photo(1)))
    (turned,) = outlines(visitor, photo(1).rotate(90, expand=True))
    np.testing.assert_allclose(bounds(turned), [top, 1 - right, bottom, 1 - left], atol=0.05)


def test_an_outline_in_a_box_is_given_in_the_whole_photo(photo, visitor):
    plain, (width, height) = bounds(*outlines(visitor, photo(1))), photo(1).size
    padded = ImageOps.expand(photo(1), (width, 0, 0, 0))
    (boxed,) = outlines(visitor, padded, box=f"{width},0,{2 * width},{height}")
    np.testing.assert_allclose(bounds(boxed), plain * [0.5, 1, 0.5, 1] + [0.5, 0, 0.5, 0], atol=0.05)


def test_a_match_outside_any_landmark_is_outlined_by_itself(photo, visitor):
    Landmark.objects.all().delete()
    (outline,) = outlines(visitor, photo(2))
    assert (outline["landmark_id"], outline["name"]) == (None, "Heron Library")
    assert len(outline["points"]) >= 3


def test_nothing_is_outlined_unasked_or_unrecognised(photo, visitor):
    assert outlines(visitor, photo(1), outlines="false") == outlines(visitor, photo(7)) == []


def test_a_private_landmark_is_outlined_for_curators_alone(photo, visitor, curator):
    Photo.objects.filter(name__startswith="heron").update(public=False)
    Revision.bump()
    assert outlines(visitor, photo(2)) == []
    assert [outline["name"] for outline in outlines(curator, photo(2))] == ["Heron Library"]


def test_a_stray_point_does_not_stretch_an_outline():
    grid = np.indices((6, 6), np.float32).reshape(2, -1).T / 50
    np.testing.assert_array_equal(without_strays(np.vstack([grid, np.float32([0.9, 0.9])])), grid)


@pytest.mark.parametrize(("scale", "shift", "share"), [(0.2, 0.3, 1), (3, -1, 1), (1, 0.5, 0.25), (1, 2, 0)])
def test_overlap_is_a_share_of_the_smaller_outline(scale, shift, share):
    square = np.indices((3, 3), np.float32).reshape(2, -1).T / 2
    assert overlap(hull(square), hull(square * scale + shift)) == pytest.approx(share, abs=1e-4)
