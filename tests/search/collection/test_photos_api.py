from io import BytesIO

import pytest
from PIL import Image

from search.models import Photo
from tests.pictures import write_picture


@pytest.fixture
def url(add, tmp_path):
    add(write_picture(tmp_path / "a.jpg", 1, gps=(50, 1), title="The old harbour"), public=True)
    return f"/api/v1/photos/{Photo.objects.get().pk}/"


@pytest.mark.parametrize("kind", ["preview", "thumbnail"])
def test_pictures_for_visitors_carry_no_metadata_and_can_be_cached(visitor, url, kind):
    response = visitor.get(f"{url}{kind}/", HTTP_ACCEPT="image/jpeg")
    image = Image.open(BytesIO(response.content))
    assert (image.size, [marker for marker, _ in image.applist]) == ((160, 120), ["APP0"])
    assert visitor.get(f"{url}{kind}/", HTTP_IF_NONE_MATCH=response["ETag"]).status_code == 304


def test_original_is_the_file_itself_for_as_long_as_it_exists(curator, url, tmp_path):
    assert b"".join(curator.get(f"{url}original/")) == (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").unlink()
    assert curator.get(f"{url}original/").status_code == 404


def test_original_is_never_served_as_a_page(add, curator, tmp_path):
    add(write_picture(tmp_path / "a.html", 1))
    response = curator.get(f"/api/v1/photos/{Photo.objects.get().pk}/original/")
    assert (response["Content-Type"], len(b"".join(response)) > 0) == ("application/octet-stream", True)


def test_of_the_extra_columns_a_visitor_gets_only_the_licence(visitor, curator, url):
    credit = {"licence_url": "https://creativecommons.org/licenses/by/4.0/"}
    Photo.objects.update(extra={"donor": "the archive", **credit})
    assert curator.get(url).json()["extra"]["donor"] == "the archive"
    assert visitor.get(url).json()["extra"] == visitor.get("/api/v1/photos/").json()["results"][0]["extra"] == credit


def test_deleted_photo_is_gone(curator, url):
    assert curator.get(url).json()["title"] == "The old harbour"
    assert curator.delete(url).status_code == 204
    assert curator.get(url).status_code == 404


def test_list_is_filtered_and_paged_in_a_fixed_number_of_queries(visitor, collection, django_assert_num_queries):
    with django_assert_num_queries(2):
        page = visitor.get("/api/v1/photos/", {"source": collection.pk, "limit": 30}).json()
    assert (page["count"], len(page["results"])) == (36, 30)
    assert visitor.get("/api/v1/photos/", {"has_position": "false"}).json()["count"] == 2
    assert visitor.get("/api/v1/photos/", {"source": "many"}).status_code == 400
    assert visitor.get("/api/v1/photos/", {"offset": "9" * 30}).json()["results"] == []
