import pytest

from geo.explore.api import PAGE_SIZE
from search.models import Photo, Revision

CLUSTERS, PHOTOS, EXTENT = (f"/api/v1/explore/{name}/" for name in ("clusters", "photos", "extent"))
WORLD = {"bbox": "-180,-85,180,85", "zoom": 2}


def add(name, latitude=None, longitude=None, **fields):
    return Photo.objects.create(name=name, width=4, height=3, latitude=latitude, longitude=longitude, **fields)


def names(response):
    return [photo["name"] for photo in response.json()["photos"]]


@pytest.fixture
def mixed(db):
    add("home.jpg", 51, -1)
    add("square.jpg", 51.001, -1, public=True)
    add("holiday.jpg", -33, 18)
    add("scan.jpg")


def test_private_photos_give_a_visitor_no_count_position_or_name(mixed, visitor):
    reply = visitor.get(CLUSTERS, WORLD).json()
    (cluster,) = reply["clusters"]
    assert (reply["count"], cluster["photo"]["name"], cluster["latitude"]) == (1, "square.jpg", pytest.approx(51.001))
    assert names(visitor.get(PHOTOS, WORLD)) == ["square.jpg"]
    assert names(visitor.get(PHOTOS)) == []
    assert visitor.get(EXTENT).json() == {"extent": [-1, 51.001, -1, 51.001]}


def test_a_curator_explores_everything(mixed, curator):
    assert [cluster["count"] for cluster in curator.get(CLUSTERS, WORLD).json()["clusters"]] == [2, 1]
    assert names(curator.get(PHOTOS)) == ["scan.jpg"]


def test_a_photo_made_private_leaves_the_map_at_once(mixed, visitor):
    assert visitor.get(CLUSTERS, WORLD).json()["count"] == 1
    Photo.objects.update(public=False)
    Revision.bump()
    assert visitor.get(CLUSTERS, WORLD).json() == {"count": 0, "clusters": []}


def test_the_listing_pages_through_every_photo(visitor):
    added = [add(f"{number}.jpg", 1, 1, public=True).name for number in range(PAGE_SIZE + 2)]
    first = visitor.get(PHOTOS, WORLD)
    second = visitor.get(PHOTOS, WORLD | {"before": first.json()["next_before"]})
    assert names(first) + names(second) == added[::-1]
    assert second.json()["next_before"] is None


@pytest.mark.parametrize(
    ("source_url", "link"),
    [("https://example.org/a", True), ("HTTP://example.org", True), ("javascript:alert(1)", False), ("", False)],
)
def test_only_web_addresses_become_links(visitor, source_url, link):
    add("a.jpg", public=True, source_url=source_url, extra={"licence_url": source_url})
    (photo,) = visitor.get(PHOTOS).json()["photos"]
    assert photo["source_url"] == photo["licence_url"] == (source_url if link else None)


@pytest.mark.parametrize(
    ("field", "value"), [("bbox", "1,2,3"), ("bbox", "0,nan,1,1"), ("bbox", "0,5,1,1"), ("zoom", "nan"), ("zoom", 99)]
)
def test_a_bad_view_is_refused_by_name(visitor, field, value):
    response = visitor.get(CLUSTERS, WORLD | {field: value})
    assert (response.status_code, list(response.json())) == (400, [field])
