"""Landmarks as pages and the API show them, for one audience."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from geo.common.bounds import Bounds, in_view
from geo.landmarks.labels import describe_landmark, labels_of, search_landmarks
from geo.models import Landmark, Merge, ViewCluster, ViewMember
from geo.places.naming.names import Naming
from search.common.geometry import Area, distance_m
from search.models import Photo

MOST_LISTED = 60
MOST_VIEWS = 12
MOST_ALIGNED = 24
MOST_PHOTOS = 200
MOST_NEIGHBOURS = 6
NEIGHBOURHOOD_M = 2000
NARROW_DEG = 1
SPARE = 3  # counting photos is the costly part, so only a shortlist is counted; some of it may turn out hidden


@dataclass(frozen=True, kw_only=True)
class Named:
    landmark: Landmark
    name: str = ""
    wikipedia: str = ""
    distance_m: float | None = None  # from the landmark that it is a neighbour of


@dataclass(frozen=True, kw_only=True, eq=False)
class Aligned:
    photo: Photo
    inliers: int | None  # none for the centre; with a former one, if that has left the landmark
    to_centre: NDArray[np.float64]  # (3, 3), between fractions of each photo's width and height


@dataclass(frozen=True, kw_only=True)
class Scene:
    centre: Photo
    photo_count: int
    photos: list[Aligned]  # the centre, then the best matches


@dataclass(frozen=True, kw_only=True)
class Portrait(Named):
    naming: Naming
    views: list[Scene]
    photos: list[Photo]
    neighbours: list[Named]


def find_landmarks(
    *, text: str = "", view: Bounds | None = None, unplaced: bool = False, public_only: bool
) -> list[Named]:
    """The most photographed first. Text is searched for everywhere, whatever the view."""
    if text:
        return with_labels(search_landmarks(text, public_only=public_only)[:MOST_LISTED], public_only=public_only)
    wanted = Landmark.objects.filter(anchor=None) if unplaced else _inside(view) if view else Landmark.objects.all()
    largest = wanted.filter(labels__public_only=public_only).order_by("-labels__photo_count", "labels__landmark")
    shown = Landmark.objects.visible(public_only).filter(pk__in=largest.values("pk")[: SPARE * MOST_LISTED])
    return with_labels(shown[:MOST_LISTED], public_only=public_only)


def landmarks_in(photo_ids: Iterable[int], *, public_only: bool) -> list[Named]:
    """The landmarks that hold any of these photos."""
    holding = Landmark.photos.through.objects.filter(photo_id__in=photo_ids).values("landmark_id")
    return with_labels(Landmark.objects.visible(public_only).filter(pk__in=holding), public_only=public_only)


def merged_into(pk: int, *, among: QuerySet[Landmark]) -> Landmark | None:
    """The one that has taken in a landmark, perhaps by several merges."""
    if (merge := Merge.objects.filter(pk=pk).first()) is None:
        return None
    return among.filter(pk=merge.into_id).first() or merged_into(merge.into_id, among=among)


def with_labels(landmarks: Iterable[Landmark], *, public_only: bool) -> list[Named]:
    """Adds each landmark's name. The landmarks must come from `Landmark.objects.visible(public_only)`."""
    landmarks = list(landmarks)
    labels = labels_of(landmarks, public_only=public_only)
    return [
        Named(landmark=landmark, name=label.name, wikipedia=label.wikipedia)
        if (label := labels.get(landmark.pk))
        else Named(landmark=landmark)
        for landmark in landmarks
    ]


def portray(landmark: Landmark, *, public_only: bool) -> Portrait:
    """All that a landmark's page shows. The landmark must come from `Landmark.objects.visible(public_only)`."""
    (named,) = with_labels([landmark], public_only=public_only)
    return Portrait(
        **vars(named),
        naming=describe_landmark(landmark, public_only=public_only),
        views=[_scene(view) for view in _views_of(landmark, public_only)],
        photos=list(landmark.visible_photos(public_only).by_date()[:MOST_PHOTOS]),
        neighbours=neighbours_of(landmark, public_only=public_only),
    )


def _views_of(landmark: Landmark, public_only: bool) -> list[ViewCluster]:
    """Its own, and another's that holds photos which those lack: a split leaves one view with two landmarks."""
    views = ViewCluster.objects.visible(public_only, most_members=MOST_ALIGNED, of=landmark)
    own = list(views.filter(landmark=landmark))
    in_own = ViewMember.objects.filter(view__in=own).values("photo")
    lacking = ViewMember.objects.filter(photo__in=landmark.visible_photos(public_only).exclude(pk__in=in_own))
    return sorted([*own, *views.filter(pk__in=lacking.values("view"))], key=lambda view: -view.photo_count)[:MOST_VIEWS]


def _scene(view: ViewCluster) -> Scene:
    """If the view's centre is not in the landmark, the photo that matches it best stands in."""
    members = list(view.members.all())
    centre = members[0]
    to_fractions = np.linalg.inv(_from_fractions(centre.photo))
    photos = [
        Aligned(
            photo=member.photo,
            inliers=None if member == centre else member.inliers,
            to_centre=to_fractions @ centre.matrix_from(member) @ _from_fractions(member.photo),
        )
        for member in members
    ]
    return Scene(centre=centre.photo, photo_count=view.photo_count, photos=photos)


def _from_fractions(photo: Photo) -> NDArray[np.float64]:
    longer = max(photo.width, photo.height)
    return np.diag([photo.width / longer, photo.height / longer, 1])


def neighbours_of(landmark: Landmark, *, public_only: bool) -> list[Named]:
    if not (here := landmark.position):
        return []
    around = _inside(Bounds.around(Area(here, NEIGHBOURHOOD_M))).exclude(pk=landmark.pk)
    around = around.filter(public=True) if public_only else around
    table = np.array(list(around.values_list("pk", "anchor__latitude", "anchor__longitude")), float).reshape(-1, 3)
    distances = distance_m(here, table[:, 1:])
    away_m = {int(table[row, 0]): round(distances[row]) for row in np.argsort(distances)[: SPARE * MOST_NEIGHBOURS]}
    shown = sorted(Landmark.objects.visible(public_only).filter(pk__in=away_m), key=lambda other: away_m[other.pk])
    nearest = with_labels(shown[:MOST_NEIGHBOURS], public_only=public_only)
    return [replace(named, distance_m=away_m[named.landmark.pk]) for named in nearest]


def _inside(view: Bounds) -> QuerySet[Landmark]:
    """A narrow view is read by position. In a wide one, the largest landmarks are tried until there are enough."""
    if view.north - view.south < NARROW_DEG:
        return Landmark.objects.filter(anchor__in=in_view(Photo.objects.all(), view))
    return Landmark.objects.filter(Exists(in_view(Photo.objects.filter(pk=OuterRef("anchor")), view)))
