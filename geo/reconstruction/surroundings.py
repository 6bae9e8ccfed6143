"""Photos from around a small landmark. Its own geotags span too little ground to tell its model's scale and north."""

from django.db.models import Q, QuerySet

from geo.models import Landmark, LandmarkEdit
from search.geometry import distance_m
from search.models import Edge, Photo

ENOUGH_PHOTOS = 30
INLIERS_TO_FOLLOW = 10
MAX_STEP_M = 60  # between the geotags of two photos that match


def barred_from(landmark: Landmark) -> QuerySet[Photo]:
    """Photos that a curator has taken out of this landmark, or that are in another that is hidden."""
    excluded = LandmarkEdit.objects.filter(pk=landmark.pk).values_list("excluded", flat=True).first() or []
    hidden = Photo.objects.filter(landmarks__edit__hidden=True).exclude(landmarks=landmark)
    return Photo.objects.filter(Q(pk__in=excluded) | Q(pk__in=hidden))


def photos_around(landmark: Landmark, public_only: bool) -> set[int]:
    """Enough to make up a walk, found by following matches outwards from its own photos, strongest first."""
    allowed = Photo.objects.visible(public_only).exclude(pk__in=barred_from(landmark))
    own = set(landmark.visible_photos(public_only).values_list("pk", flat=True))
    reached, newest = set(own), own
    while newest and len(reached) < ENOUGH_PHOTOS:
        edges = Edge.objects.filter(Q(a__in=newest) | Q(b__in=newest), a__in=allowed, b__in=allowed)
        newest = set()
        for edge in edges.filter(inliers__gte=INLIERS_TO_FOLLOW).select_related("a", "b").order_by("-inliers", "pk"):
            here, there, new = edge.a.position, edge.b.position, {edge.a_id, edge.b_id} - reached
            if new and len(reached) < ENOUGH_PHOTOS and here and there and 0 < distance_m(here, there) <= MAX_STEP_M:
                reached |= new
                newest |= new
    return reached - own
