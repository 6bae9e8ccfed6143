"""Asking for a landmark's model, choosing its photos, doing away with it, and keeping it in step with the landmark."""

from importlib.util import find_spec

from django.db import transaction
from django.db.models import Q, QuerySet

from geo.landmarks.labels import current_name
from geo.models import Landmark, LandmarkEdit, Reconstruction
from search.common.errors import UnreadableInput
from search.common.geometry import distance_m
from search.jobs import enqueue
from search.models import Edge, Job, Photo, changing_collection
from search.vision.structure.model import MIN_CAMERAS

ENOUGH_PHOTOS = 30
INLIERS_TO_FOLLOW = 10
MAX_STEP_M = 60  # between the geotags of two photos that match
KIND = "reconstruction"
GROWTH = 1.25  # a landmark that has grown this much is built again
NOT_INSTALLED = (
    "Building in 3D is unavailable here. It needs pycolmap, which exists for x86-64 Linux, and for Apple silicon with "
    "macOS 14 or later. On those, run `pip install pycolmap` where visearch is installed."
)
TOO_FEW_PHOTOS = f"A 3D model needs at least {MIN_CAMERAS} photos, taken from different spots. This landmark has fewer."
NO_MODEL_FITS = (
    "These photos did not fit together in 3D. They may have been taken from nearly one spot, or overlap too little. "
    "Add photos taken a few steps apart, each sharing most of its view with the last."
)


def barred_from(landmark: Landmark) -> QuerySet[Photo]:
    """Photos that a curator has taken out of this landmark, or that are in another that is hidden."""
    excluded = LandmarkEdit.objects.filter(pk=landmark.pk).values_list("excluded", flat=True).first() or []
    hidden = Photo.objects.filter(landmarks__edit__hidden=True).exclude(landmarks=landmark)
    return Photo.objects.filter(Q(pk__in=excluded) | Q(pk__in=hidden))


def photos_around(landmark: Landmark, public_only: bool) -> set[int]:
    """Other photos to build a small landmark with, found by following matches from its own, strongest first."""
    allowed = Photo.objects.visible(public_only).exclude(pk__in=barred_from(landmark))
    own = set(landmark.visible_photos(public_only).values_list("pk", flat=True))
    reached, newest = set(own), own
    while newest and len(reached) < ENOUGH_PHOTOS:
        edges = Edge.objects.touching(newest).filter(a__in=allowed, b__in=allowed)
        newest = set()
        for edge in edges.filter(inliers__gte=INLIERS_TO_FOLLOW).select_related("a", "b").order_by("-inliers", "pk"):
            here, there, new = edge.a.position, edge.b.position, {edge.a_id, edge.b_id} - reached
            if new and len(reached) < ENOUGH_PHOTOS and here and there and 0 < distance_m(here, there) <= MAX_STEP_M:
                reached |= new
                newest |= new
    return reached - own


def obstacle(photo_count: int) -> str | None:
    """Why a landmark of so many photos cannot be built here."""
    if photo_count < MIN_CAMERAS:
        return TOO_FEW_PHOTOS
    return None if find_spec("pycolmap") else NOT_INSTALLED


def request_model(landmark: Landmark) -> Job:
    """Raises UnreadableInput if it cannot be built."""
    if cause := obstacle(landmark.photos.count()):
        raise UnreadableInput(cause)
    name = current_name(landmark).name or f"landmark {landmark.pk}"
    return enqueue(KIND, title=f"3D model of {name}", params={"landmark": landmark.pk})


def jobs_of(landmark_id: int) -> QuerySet[Job]:
    return Job.objects.filter(kind=KIND, params__landmark=landmark_id).order_by("pk")


@changing_collection()  # kept answers may hold a camera from it
def delete_model(landmark: Landmark) -> None:
    """A build that is under way finds its job gone, and saves nothing."""
    jobs_of(landmark.pk).delete()
    landmark.reconstructions.only("pk").delete()


def tend_models() -> None:
    """Erase models that have lost a photo, and ask for new ones in place of those and of any that are outgrown."""
    shelved = Reconstruction.objects.filter(landmark=None)
    shelved.exclude(pk__in=shelved.usable(False).values("pk")).only("pk").delete()
    for landmark in Landmark.objects.filter(pk__in=Reconstruction.objects.values("landmark")):
        models = Reconstruction.objects.filter(landmark=landmark)
        with transaction.atomic():
            sound = models.usable(False).filter(photos__landmarks=landmark).exclude(photos__in=barred_from(landmark))
            erased = models.exclude(pk__in=sound.values("pk")).only("pk").delete()[0]
            # After a failure it is for a curator to try again, or every refresh would.
            settled = (last := jobs_of(landmark.pk).last()) is None or last.state == Job.State.DONE
            if (erased or (settled and _is_outgrown(landmark))) and not obstacle(landmark.photos.count()):
                request_model(landmark)


def _is_outgrown(landmark: Landmark) -> bool:
    """Or it has shrunk as much: after a merge is undone, the model may be of the building that left."""
    if landmark.reconstructions.filter(public_only=False, chosen_from__gte=GROWTH * landmark.photos.count()).exists():
        return True
    for public_only in (False, True):
        models = Reconstruction.objects.filter(landmark=landmark).usable(public_only)
        before = max(models.values_list("chosen_from", flat=True), default=0)
        if landmark.visible_photos(public_only).count() >= max(MIN_CAMERAS, GROWTH * before):
            return True
    return False
