import re

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from geo.landmarks.clusters.groups import inherit
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.models import CentreSearch, GeoCluster, Landmark, ViewCluster, ViewMember
from search.common.geometry import distance_m
from search.models import Edge, Photo, Revision
from search.sample.town import SITES

pytestmark = pytest.mark.usefixtures("collection")
ABBEY = "Twinspire Abbey"


def landmarks(public_only=False):
    return {landmark.iconic.title: landmark for landmark in Landmark.objects.visible(public_only)}


def change(photos, **values):
    photos.update(**values)
    Revision.bump()


def test_importing_the_town_finds_each_landmark_once():
    assert sorted(landmarks()) == sorted(site.name for site in SITES if site.covered)
    assert Landmark.objects.count() == 6
    for title, landmark in landmarks().items():
        photos = Photo.objects.filter(title=title, extra__flaw__isnull=True)
        assert set(landmark.photos.all()) == set(photos)
        assert landmark.photo_count == len(photos)
        assert distance_m(landmark.position, [photo.position for photo in photos]).max() < 40


def test_a_views_transforms_lead_from_its_centre_to_each_member():
    view = landmarks()[ABBEY].views.visible(public_only=True).get()
    centre, *members = view.members.all()
    assert (centre.photo, centre.matrix.tolist()) == (view.centre, np.eye(3).tolist())
    assert [member.inliers for member in members] == sorted((member.inliers for member in members), reverse=True)
    for member in members:
        edge = Edge.objects.get(a=min(view.centre_id, member.photo_id), b=max(view.centre_id, member.photo_id))
        forward = edge.matrix if edge.a_id == view.centre_id else np.linalg.inv(edge.matrix)
        there_and_back = np.linalg.solve(forward, member.matrix @ [0.5, 0.4, 1])
        assert there_and_back[:2] / there_and_back[2] == pytest.approx([0.5, 0.4], abs=0.02)


def test_a_view_that_the_graph_splits_is_mended_by_searching():
    ids = sorted(Photo.objects.filter(title=ABBEY).values_list("pk", flat=True))
    Edge.objects.filter(a__in=ids[:3], b__in=ids[3:]).delete()
    refresh_clusters()
    assert [view.photo_count for view in ViewCluster.objects.visible(False).filter(centre__title=ABBEY)] == [6]


def test_asking_for_few_members_gives_each_view_its_best_and_still_counts_all():
    def members(**limit):
        views = ViewCluster.objects.visible(True, **limit)
        return [(view.photo_count, [member.photo_id for member in view.members.all()]) for view in views]

    assert members(most_members=2) == [(count, photo_ids[:2]) for count, photo_ids in members()] != members()


def test_nothing_is_written_when_nothing_changed():
    with CaptureQueriesContext(connection) as queries:
        refresh_clusters()
    statements = [query["sql"] for query in queries if not re.search("search_(revision|bookmark)", query["sql"])]
    assert {statement.split()[0] for statement in statements} <= {"SELECT", "DECLARE", "SAVEPOINT", "RELEASE"}


def test_a_change_leaves_other_views_and_their_searches_alone():
    def others():
        views = ViewMember.objects.exclude(photo__title=ABBEY).values_list("pk", "view")
        return set(views), set(CentreSearch.objects.exclude(centre__title=ABBEY).values_list("pk", "surroundings"))

    before = others()
    Photo.objects.filter(title=ABBEY).exclude(pk__in=ViewCluster.objects.values("centre")).last().delete()
    Revision.bump()
    refresh_clusters()
    assert landmarks()[ABBEY].photo_count == 5
    assert others() == before


def test_a_landmark_keeps_its_id_when_its_iconic_photo_goes():
    before = landmarks()
    before[ABBEY].iconic.delete()
    Revision.bump()
    assert ABBEY not in landmarks()
    refresh_clusters()
    assert landmarks() == before


def test_a_landmark_keeps_its_id_when_its_photos_move_or_lose_their_position():
    before = landmarks()
    for position in ((10, 20), (None, None), (11, 21)):
        change(Photo.objects.filter(title=ABBEY), latitude=position[0], longitude=position[1])
        refresh_clusters()
        assert landmarks() == before
        assert (landmarks()[ABBEY].position or (None, None)) == position


def test_visitors_see_no_trace_of_private_photos():
    before = landmarks()[ABBEY]
    hidden = {before.iconic_id, before.anchor_id}
    change(Photo.objects.filter(pk__in=hidden), public=False)
    assert ABBEY not in landmarks(public_only=True)
    refresh_clusters()
    after = landmarks(public_only=True)[ABBEY]
    shown = {member.photo_id for view in after.views.visible(True) for member in view.members.all()}
    assert shown == {photo.pk for photo in after.visible_photos(True)} >= {after.iconic_id, after.anchor_id}
    assert not shown & hidden
    assert (after.pk, after.photo_count, landmarks()[ABBEY].photo_count) == (before.pk, 6 - len(hidden), 6)


def test_one_public_photo_among_private_ones_is_no_landmark_to_a_visitor():
    change(Photo.objects.filter(title=ABBEY).exclude(pk=landmarks()[ABBEY].iconic_id), public=False)
    refresh_clusters()
    assert ABBEY not in landmarks(public_only=True)
    assert not ViewCluster.objects.visible(True).filter(centre__title=ABBEY)
    assert landmarks()[ABBEY].photo_count == 6


def test_an_emptied_collection_keeps_no_clusters():
    Photo.objects.all().delete()
    refresh_clusters()
    assert [model.objects.count() for model in (GeoCluster, ViewCluster, Landmark, CentreSearch)] == [0] * 4


def test_the_larger_part_of_a_split_or_a_merger_decides_the_id():
    assert inherit([[1], [2, 3]], [True, True], {7: {1, 2, 3}}) == {1: 7}
    assert inherit([[1, 2, 3]], [True], {7: {1}, 8: {2, 3}}) == {0: 8}
    assert inherit([[1], [2, 3]], [True, False], {7: {1, 2, 3}}) == {0: 7}
