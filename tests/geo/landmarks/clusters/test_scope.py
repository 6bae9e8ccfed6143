"""A refresh that follows a change leaves what a refresh of everything would, and reads little else."""

import random
from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from django.contrib.auth.models import User

from geo.landmarks.clusters import graph, refreshing
from geo.landmarks.clusters.areas import near
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.landmarks.labels import name_changed_landmarks
from geo.models import GeoCluster, Landmark, LandmarkEdit, LandmarkLabel, Proposal, ViewMember
from geo.review import landmarks
from geo.review.decisions import Conflict, Curator, deciding, latest_decision, standing_decisions
from geo.review.proposals import propose_landmarks
from geo.review.undoing import undo
from search.common.errors import UnreadableInput
from search.common.geometry import distance_m
from search.jobs.bookmarks import drop_bookmarks
from search.models import Edge, Photo, PhotoName

pytestmark = pytest.mark.django_db
SAME_VIEW = {"inliers": 60, "odds": 8, "transform": np.eye(3).ravel().tolist()}
TITLES = ["Amber Hall", "Heron Library", "Salt Tower"]


def link(pairs):
    Edge.objects.bulk_create([Edge(a_id=min(p), b_id=max(p), **SAME_VIEW) for p in pairs], ignore_conflicts=True)


def sight(count=3, **values):
    ids = [each.pk for each in Photo.objects.bulk_create(Photo(width=4, height=3, **values) for _ in range(count))]
    link(combinations(ids, 2))
    return ids


def derive():
    refresh_clusters()
    name_changed_landmarks()
    propose_landmarks()


def derived():
    return [
        set(rows)
        for rows in (
            GeoCluster.objects.exclude(latitude=None).values_list("centre", "latitude", "longitude"),
            ViewMember.objects.values_list("view__area", "view__centre", "view__public", "view__landmark", "photo"),
            Landmark.objects.values_list("pk", "iconic", "anchor", "public", "photos"),
            LandmarkLabel.objects.values_list("landmark", "public_only", "name", "fingerprint"),
            PhotoName.objects.values_list("photo", "group", "public_only", "name"),
            Proposal.objects.values_list("question", "details__fingerprint"),
        )
    ]


def somewhere(rng):
    """Along two streets of 20 km, one of which crosses longitude 180, or nowhere."""
    if rng.random() < 0.1:
        return {"latitude": None, "longitude": None}
    return {"latitude": rng.choice([0, 10]), "longitude": (rng.uniform(-0.1, 0.1) + 360) % 360 - 180}


def decide(action, *arguments, **options):
    curator = Curator(User.objects.get_or_create(username="curator")[0], latest_decision())
    with suppress(UnreadableInput, Conflict), deciding(curator) as draft:
        draft.decision.summary = action(draft, *arguments, **options)


def edit_at_random(rng):
    one, other = rng.choices(list(Landmark.objects.order_by("pk")), k=2)
    ids = sorted(one.photos.values_list("pk", flat=True))
    rng.choice(
        [
            lambda: decide(landmarks.rename, one.pk, name=rng.choice(TITLES)),
            lambda: decide(landmarks.hide, one.pk, True),
            lambda: decide(landmarks.merge, one.pk, other.pk),
            lambda: decide(landmarks.split, one.pk, ids[-2:]),
            lambda: decide(landmarks.take_out, one.pk, ids[:1]),
        ]
    )()


def undo_the_last():
    if last := standing_decisions().order_by("pk").last():
        decide(undo, last)


def change_at_random(rng):
    ids = sorted(Photo.objects.values_list("pk", flat=True))
    one = Photo.objects.get(pk=rng.choice(ids))
    run = Photo.objects.filter(pk__range=(one.pk, one.pk + rng.choice([0, 2])))
    beside = {"latitude": one.latitude, "longitude": one.longitude, "public": True}
    rng.choice(
        [
            lambda: sight(title=rng.choice(TITLES), public=rng.random() < 0.8, **somewhere(rng)),
            lambda: link((new, one.pk) for new in sight(2, **beside)),
            lambda: link([rng.sample(ids, 2)]),
            lambda: run.update(**somewhere(rng)),
            lambda: run.update(**somewhere(rng)),
            lambda: run.update(public=not one.public),
            lambda: run.update(title=rng.choice(TITLES)),
            lambda: edit_at_random(rng),
            lambda: edit_at_random(rng),
            undo_the_last,
            run.delete,
            Photo.objects.filter(pk__in=GeoCluster.objects.filter(centre__gte=one.pk).values("centre")[:1]).delete,
            Edge.objects.filter(a=one).delete,
        ]
    )()


@pytest.mark.parametrize("seed", range(3))
def test_a_thorough_refresh_finds_nothing_left_to_do(seed):
    rng = random.Random(seed)
    sights = [sight(title=rng.choice(TITLES), public=True, **somewhere(rng)) for _ in range(6)]
    derive()
    merged = Landmark.objects.get(photos=sights[0][0])
    LandmarkEdit.objects.create(landmark=merged, parts=sights[:2], excluded=sights[2][:1], public=True)
    derive()
    for _ in range(15):
        for _ in range(rng.choice([1, 1, 3])):
            change_at_random(rng)
        derive()
        followed = derived()
        drop_bookmarks()
        derive()
        assert derived() == followed


def test_a_new_sight_or_an_edit_has_no_other_town_read_and_no_change_has_nothing_read(monkeypatch):
    for town in range(5):
        sight(latitude=town, longitude=0)
    derive()
    derive()
    read, plain = [], graph.unlinked_graph
    monkeypatch.setattr(graph, "unlinked_graph", lambda photos: (read.append(photos.count()), plain(photos))[1])
    derive()
    assert read == []

    sight(latitude=0.001, longitude=0)
    derive()
    assert (max(read), Landmark.objects.count(), Proposal.objects.count()) == (6, 6, 6)

    derive()
    read.clear()
    decide(landmarks.rename, Landmark.objects.get(anchor__latitude=3).pk, name="Salt Tower")
    derive()
    assert max(read) == 3

    derive()
    read.clear()
    GeoCluster.objects.get(latitude=4).centre.delete()
    derive()
    assert (max(read), Landmark.objects.get(anchor__latitude=4).photos.count()) == (2, 2)


def test_a_landmark_goes_with_its_last_photo():
    _, gone = (sight(latitude=town, longitude=0) for town in range(2))
    derive()
    Photo.objects.filter(pk__in=gone).delete()
    derive()

    assert [model.objects.count() for model in (GeoCluster, Landmark, Proposal)] == [1, 1, 1]


def test_a_photo_that_is_removed_and_brought_back_before_a_refresh_rejoins_its_landmark():
    ids = sight(latitude=0, longitude=0)
    derive()
    photo = Photo.objects.get(pk=ids[-1])
    Photo.objects.filter(pk=photo.pk).delete()
    Photo.objects.bulk_create([photo])
    link(combinations(ids, 2))
    derive()

    assert Landmark.objects.get().photos.count() == 3


def test_a_refresh_that_is_cut_short_is_made_good(monkeypatch):
    centre, *rest = sight(latitude=0, longitude=0)
    alone = sight(1, latitude=0.01, longitude=0)
    derive()
    Photo.objects.filter(pk__in=[centre, *rest]).update(latitude=5)
    with monkeypatch.context() as patch:
        patch.setattr(refreshing, "settle_around", lambda _, outdated: [each.delete() for each in outdated] and 1 / 0)
        with pytest.raises(ZeroDivisionError):
            refresh_clusters()

    derive()

    assert set(GeoCluster.objects.values_list("centre", flat=True)) == {centre, *alone}


@pytest.mark.parametrize("spots", [0, 1, 20])
def test_near_agrees_with_measuring_every_distance(spots):
    rng = np.random.default_rng(spots)
    places = rng.choice([[0, 180], [89.9, 0], [50, 5]], 900) + rng.uniform(-0.1, 0.1, (900, 2))
    places[-5:] = np.nan
    wanted = (distance_m(places[:, None], places[None, :spots]) <= 4000).any(axis=1)

    np.testing.assert_array_equal(near(*places.T, places[:spots], 4000), np.flatnonzero(wanted))
