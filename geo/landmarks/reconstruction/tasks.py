"""The job that builds a landmark's model."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from django.db.models import Q, QuerySet

from geo.landmarks.reconstruction.requesting import NO_MODEL_FITS, obstacle, photos_around
from geo.models import Landmark, Reconstruction
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.engine.previews import preview_pixels
from search.formats.embedded import focal_of_file
from search.jobs import Later, count, note
from search.models import Edge, Job, JobNote, Photo, PhotoFile, changing_collection
from search.vision.structure.model import MIN_CAMERAS, SceneModel

if TYPE_CHECKING:
    from search.vision.structure.views import DescribedView

NONE_FOR_VISITORS = "The public photos alone did not fit together, so visitors do not get this model."


@dataclass(frozen=True)
class Workings:
    """What depends on one photo or one pair alone, so that a second model can use it again."""

    views: dict[int, "DescribedView"] = field(default_factory=dict)
    pairs: dict[tuple[int, int], Any] = field(default_factory=dict)


def build_models(job: Job, progress: Progress) -> None:
    """One from all the landmark's photos and, if some are private, one from the rest."""
    landmark = Landmark.objects.filter(pk=job.params["landmark"]).first()
    if landmark is None:
        raise UnreadableInput("The landmark no longer exists. It may have been merged into another.")
    total, public = (landmark.visible_photos(public_only).count() for public_only in (False, True))
    if cause := obstacle(total):
        raise UnreadableInput(cause)
    workings = Workings()
    has_private = public < total or Photo.objects.filter(pk__in=photos_around(landmark, False), public=False).exists()
    if public >= MIN_CAMERAS and has_private and not build_model(job, landmark, True, workings, progress):
        note(job, JobNote.Level.WARNING, "", NONE_FOR_VISITORS)
    if not (model := build_model(job, landmark, False, workings, progress)):
        raise UnreadableInput(NO_MODEL_FITS)
    count(job, "cameras", len(model.centres))
    count(job, "points", len(model.points))


def build_model(
    job: Job, landmark: Landmark, public_only: bool, workings: Workings, progress: Progress
) -> SceneModel | None:
    """Builds and saves one audience's model. A failure is saved too, unless there is an earlier model to keep."""
    from geo.landmarks.clusters.graph import linked_graph
    from search.vision.structure.choosing import choose_pairs, choose_views
    from search.vision.structure.mapping import reconstruct

    own = set(landmark.visible_photos(public_only).values_list("pk", flat=True))
    around = photos_around(landmark, public_only)
    photos = Photo.objects.visible(public_only).filter(Q(pk__in=landmark.photos.all()) | Q(pk__in=around))
    graph = linked_graph(photos, Edge.objects.filter(a__in=photos, inliers__gt=0))
    chosen = choose_views(graph.links)
    ids = graph.ids[chosen].tolist()
    workings.views.update(_describe(photos, [pk for pk in ids if pk not in workings.views], progress))
    views, pairs = [workings.views[pk] for pk in ids], choose_pairs(graph.links, chosen)
    model = reconstruct(views, pairs, subject=own, verified=workings.pairs, progress=progress)
    with changing_collection():  # kept answers may now gain a camera
        _start_again_if_any_left(photos, ids)
        earlier = Reconstruction.objects.filter(landmark=landmark, public_only=public_only)
        if not model and earlier.usable(public_only).filter(built=True):
            earlier.update(chosen_from=len(own))  # or every refresh would try again
        elif Job.objects.filter(pk=job.pk).exists() and Landmark.objects.filter(pk=landmark.pk).exists():
            earlier.only("pk").delete()
            saved = Reconstruction.objects.create(
                landmark=landmark,
                public_only=public_only,
                photo_count=len(ids),
                chosen_from=len(own),
                built=model is not None,
                data=model.to_bytes() if model else b"",
            )
            saved.photos.set(ids)
    return model


def _describe(photos: QuerySet[Photo], ids: list[int], progress: Progress) -> dict[int, "DescribedView"]:
    from search.vision.structure.views import describe_view

    # What is public owes nothing to a private copy of it, so public files come last and win.
    files = PhotoFile.objects.filter(photo__in=ids).order_by("source__public", "-missing", "pk")
    originals = dict(files.values_list("photo", "path"))
    views = {}
    for done, photo_id in enumerate(ids):
        progress("Finding features", done, len(ids))
        try:
            views[photo_id] = describe_view(photo_id, preview_pixels(photo_id), focal_of_file(originals[photo_id]))
        except (UnreadableInput, KeyError) as error:
            _start_again_if_any_left(photos, ids)
            raise UnreadableInput(f"Photo {photo_id} has lost its preview. Run `visearch refresh`.") from error
    return views


def _start_again_if_any_left(photos: QuerySet[Photo], ids: list[int]) -> None:
    if photos.filter(pk__in=ids).count() < len(ids):
        raise Later(0)
