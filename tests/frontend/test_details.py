"""Searching for a small part of a photo, the visitor's or the collection's."""

import re

import numpy as np
import pytest
from PIL import Image

from search.collection import add_paths, set_public
from search.models import Photo


@pytest.fixture
def large(collection, town, tmp_path, run_jobs):
    """A photo that is larger than its preview, and whose right half is one of the references."""
    both = Image.new("RGB", (2560, 960))
    for left, name in ((0, "queries/query-7.jpg"), (1280, "reference/heron-library-3.jpg")):
        both.paste(Image.open(town / name).resize((1280, 960)), (left, 0))
    both.save(tmp_path / "large.jpg", quality=92)
    add_paths([tmp_path / "large.jpg"], public=True)
    run_jobs()
    return Photo.objects.get(name="large.jpg")


def test_the_api_finds_a_box_of_a_collection_photo_and_says_where(large, visitor):
    answer = visitor.post(f"/api/v1/photos/{large.pk}/search/", {"box": "1600,240,2240,720"}, format="json").json()
    boxes = {photo["name"]: photo["box"] for photo in answer["similar"]}
    assert "large.jpg" not in boxes
    np.testing.assert_allclose(boxes["heron-library-3.jpg"], [0.25, 0.25, 0.75, 0.75], atol=0.02)
    assert all(photo["box"] is None for photo in answer["similar"] if not photo["verified"])


def test_a_box_outside_the_photo_is_refused_in_the_photos_own_pixels(collection, visitor):
    refused = visitor.post(f"/api/v1/photos/{Photo.objects.first().pk}/search/", {"box": "700,0,800,90"})
    assert (refused.status_code, "640 × 480" in refused.json()["detail"]) == (400, True)


def test_the_page_shows_the_matched_crops_of_a_box_and_not_of_a_whole_photo(collection, visitor):
    photo = Photo.objects.get(name="heron-library-3.jpg")
    url = f"/photos/{photo.pk}/detail/"
    assert f'href="{url}"' in visitor.get(f"/photos/{photo.pk}/").text
    assert f"/photos/{photo.pk}/preview/" in visitor.get(url).text
    page = visitor.get(visitor.post(url, {"region": "0.3,0.3,0.7,0.7"}).json()["url"]).text
    cropped = re.findall(r'<image href="/api/v1/photos/(\d+)/preview/"', page)
    assert {each.title for each in Photo.objects.filter(pk__in=cropped)} == {"Heron Library"}
    assert "<image" not in visitor.get(visitor.post(url).json()["url"]).text
    set_public(collection, False)
    assert visitor.get(url).status_code == visitor.post(url).status_code == 404


def matches_of(client, town, number, box):
    with (town / f"queries/query-{number}.jpg").open("rb") as file:
        answer = client.post("/api/v1/locate/", {"photo": file, "box": box}).json()
    return [photo for photo in answer["similar"] if photo["verified"]]


def test_a_small_box_is_found_in_most_photos_of_its_building_and_its_details_show_why(collection, town, visitor):
    matches = matches_of(visitor, town, 4, "290,210,350,270")
    assert len(matches) >= 4
    assert {photo["title"] for photo in matches} == {"Weavers Guildhall"}
    with (town / "queries/query-4.jpg").open("rb") as file:
        fields = {"photo": file, "box": "290,210,350,270"}
        evidence = visitor.post(f"/api/v1/photos/{matches[-1]['id']}/evidence/", fields).json()
    points = np.array(evidence["tentative"])[evidence["inlier"], 2:]
    assert len(points) >= matches[-1]["inliers"]
    assert ((points > matches[-1]["box"][:2]) & (points < matches[-1]["box"][2:])).mean() > 0.8


@pytest.mark.parametrize("number", [7, 8])
def test_a_strangers_windows_match_nothing_though_the_town_has_many_like_them(collection, town, visitor, number):
    for box in ("280,200,360,280", "220,260,300,340"):
        assert matches_of(visitor, town, number, box) == []
