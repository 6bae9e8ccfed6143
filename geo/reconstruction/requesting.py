"""Asking for a landmark's model, doing away with it, and keeping it in step with the landmark."""

from importlib.util import find_spec

from django.db import transaction
from django.db.models import QuerySet

from geo.models import Landmark, Reconstruction
from geo.reconstruction.surroundings import barred_from
from geo.review.landmarks import current_name
from search.jobs import enqueue
from search.models import Job, changing_collection
from search.reading.errors import UnreadableInput
from search.vision.structure.model import MIN_CAMERAS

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


@changing_collection(only_added=True)  # kept answers may hold a camera from it
def delete_model(landmark: Landmark) -> None:
    """A build that is under way finds its job gone, and saves nothing."""
    jobs_of(landmark.pk).delete()
    landmark.reconstructions.only("pk").delete()


def tend_models() -> None:
    """Erase models that have lost a photo, and ask for new ones in place of those and of any that are outgrown."""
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
    for public_only in (False, True):
        models = Reconstruction.objects.filter(landmark=landmark).usable(public_only)
        before = max(models.values_list("chosen_from", flat=True), default=0)
        if landmark.visible_photos(public_only).count() >= max(MIN_CAMERAS, GROWTH * before):
            return True
    return False
