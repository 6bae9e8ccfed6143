import numpy as np
import pytest

from geo.common.bounds import Bounds, parse_bounds
from geo.explore.maps import MOST_CELLS_ACROSS, cluster_view, places_of, places_passing
from geo.find.filters import PhotoFilter
from search.models import Photo

pytestmark = pytest.mark.django_db
WORLD = Bounds(-180, -90, 180, 90)


def place(*positions):
    Photo.objects.bulk_create(
        Photo(name="a.jpg", width=4, height=3, latitude=latitude, longitude=longitude)
        for latitude, longitude in positions
    )
    return places_of(public_only=False)


def scatter(count):
    return np.random.default_rng(3).uniform((-80, -180), (80, 180), (count, 2))


def test_photos_on_both_sides_of_longitude_180_are_one_cluster():
    photos = place((-16.8, 179.99), (-16.8, -179.99))
    (cluster,) = cluster_view(photos, parse_bounds("170,-20,190,-10"), zoom=6)
    assert cluster.count == 2
    assert abs(cluster.longitude) == pytest.approx(180)


@pytest.mark.parametrize("bbox", ["170,-20,190,-10", "-190,-20,-170,-10", "170,-20,-170,-10", "530,-20,550,-10"])
def test_a_view_across_longitude_180_may_be_written_in_any_way(bbox):
    photos = place((-16, 175), (-16, -175), (-16, 0))
    clusters = cluster_view(photos, parse_bounds(bbox), zoom=6)
    assert sorted(round(cluster.longitude) for cluster in clusters) == [-175, 175]


def test_longitude_zero_is_a_position_and_none_is_not():
    (cluster,) = cluster_view(place((51.4779, 0), (None, None)), WORLD, zoom=1)
    assert (cluster.count, cluster.longitude) == (1, 0)


def test_zooming_in_parts_a_cluster():
    photos = place((51.75, -1.25), (51.75, -1.26))
    view = parse_bounds("-1.3,51.7,-1.2,51.8")
    assert [len(cluster_view(photos, view, zoom)) for zoom in (8, 15)] == [1, 2]


@pytest.mark.parametrize("seed", range(8))
def test_every_photo_in_the_view_is_counted_once(seed):
    rng = np.random.default_rng(seed)
    positions = scatter(400)
    west, width, (south, north) = rng.uniform(-500, 500), rng.uniform(20, 400), sorted(rng.uniform(-90, 90, 2))
    inside = ((positions[:, 1] - west) % 360 <= width) & (south <= positions[:, 0]) & (positions[:, 0] <= north)
    view = Bounds.normalised(west, south, west + width, north)
    clusters = cluster_view(place(*positions), view, zoom=rng.uniform(0, 6))
    assert sum(cluster.count for cluster in clusters) == inside.sum()


def test_the_reply_is_bounded_whatever_zoom_is_claimed(django_assert_num_queries):
    photos = place(*scatter(3000))
    with django_assert_num_queries(1):
        assert 50 < len(cluster_view(photos, WORLD, zoom=22)) <= (MOST_CELLS_ACROSS + 1) ** 2


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ([], None),
        ([(None, None)], None),
        ([(51, -1), (48, 2)], (-1, 48, 2, 51)),
        ([(40, -74), (37, -122)], (-122, 37, -74, 40)),
        ([(-17, 178), (-14, -172)], (178, -17, 188, -14)),
    ],
)
def test_the_extent_goes_the_shorter_way_round(positions, expected):
    assert place(*positions).extent == expected


@pytest.mark.parametrize("parts", [{"words": "mill"}, {"year_to": 1900}, {"words": "mill", "year_to": 1900}])
def test_a_filtered_map_follows_changes_without_searching_everything_again(parts, monkeypatch):
    wanted = PhotoFilter(public_only=True, **parts)
    passing = {"title": "Mill", "date_first": "1890-01-01", "public": True}
    kept, hidden, altered, removed = (Photo.objects.create(width=4, height=3, **passing).pk for _ in range(4))
    late = Photo.objects.create(width=4, height=3).pk
    assert places_passing(wanted).ids.tolist() == [kept, hidden, altered, removed]

    asked, plain = [], PhotoFilter.ascending_ids
    monkeypatch.setattr(PhotoFilter, "ascending_ids", lambda self: (asked.extend(self.among), plain(self))[1])
    Photo.objects.filter(pk=hidden).update(public=False)
    Photo.objects.filter(pk=altered).update(title="Inn", date_first=None)
    Photo.objects.filter(pk=removed).delete()
    Photo.objects.filter(pk=late).update(**passing)
    assert places_passing(wanted).ids.tolist() == [kept, late]
    assert sorted(asked) == [hidden, altered, removed, late]
