"""Landmarks, with their areas, views, names and 3D models."""

from typing import Any

import numpy as np
from django.db import models
from django.db.models import Count, Func, OuterRef, Prefetch, Q, Subquery
from django.db.models.functions import RowNumber
from django.dispatch import receiver
from numpy.typing import NDArray

from search.common.geometry import Position
from search.models import Photo
from search.models.photos import PhotoQuerySet, photos_leaving

BEST_FIRST = models.F("inliers").desc(nulls_first=True), "photo"  # of a view's members


class LandmarkQuerySet(models.QuerySet["Landmark"]):
    def visible(self, public_only: bool) -> "LandmarkQuerySet":
        """Most photographed first, each with its `photo_count` for this audience."""
        shown = self.filter(iconic__isnull=False).exclude(edit__hidden=True).select_related("iconic", "anchor")
        if public_only:
            shown = shown.filter(Q(anchor=None) | Q(anchor__public=True), public=True, iconic__public=True)
        count = Count("photos", filter=Q(photos__public=True) if public_only else None, distinct=True)
        return shown.annotate(photo_count=count).filter(photo_count__gte=2).order_by("-photo_count", "pk")


class Landmark(models.Model):
    """Views that share a subject. The id stays with the group that keeps most of its photos."""

    iconic = models.ForeignKey(Photo, models.SET_NULL, null=True, related_name="+")
    # The member taken nearest the middle of the rest, or none if no member has a position.
    anchor = models.ForeignKey(Photo, models.SET_NULL, null=True, related_name="+")
    photos = models.ManyToManyField(Photo, related_name="landmarks")
    public = models.BooleanField()

    photo_count: int
    objects = LandmarkQuerySet.as_manager()

    @property
    def position(self) -> Position | None:
        return self.anchor.position if self.anchor else None

    def visible_photos(self, public_only: bool) -> PhotoQuerySet:
        return Photo.objects.visible(public_only).filter(landmarks=self)


class Merge(models.Model):
    """Where a landmark went. Neither id is a foreign key: the first is gone, and the second may be merged in turn."""

    gone_id = models.BigIntegerField(primary_key=True)
    into_id = models.BigIntegerField()


class GeoCluster(models.Model):
    """A circle round the place where its centre was taken. The one with no latitude holds the photos with none."""

    DAMAGED = "damaged"  # a fingerprint: a photo was deleted from its views

    # A circle outlasts its centre until the next refresh, which must know where to cover the photos afresh.
    centre = models.OneToOneField(Photo, models.SET_NULL, null=True, related_name="+")
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)
    fingerprint = models.CharField(max_length=32, default="")  # of the photos and matches that its views came from


class ViewClusterQuerySet(models.QuerySet["ViewCluster"]):
    def visible(
        self, public_only: bool, *, most_members: int | None = None, of: Landmark | None = None
    ) -> "ViewClusterQuerySet":
        """Largest first. `members.all()` then gives this audience's members: the centre, then the best matches.

        They are those in the landmark `of`, or else in the view's own. A curator may have taken any of the others
        out of it, even the centre, though they still match.
        """
        members = ViewMember.objects.visible(public_only).select_related("photo")
        members = members.filter(photo__landmarks=of or models.F("view__landmark"))
        shown = self.filter(public=True, centre__public=True) if public_only else self
        count = models.Subquery(
            members.filter(view=models.OuterRef("pk")).order_by().values("view").annotate(n=Count("*")).values("n")
        )
        if most_members:
            rank = models.Window(RowNumber(), partition_by="view", order_by=BEST_FIRST)
            members = members.annotate(rank=rank).filter(rank__lte=most_members)
        shown = shown.prefetch_related(Prefetch("members", members))
        return shown.annotate(photo_count=count).filter(photo_count__gte=2).order_by("-photo_count", "centre")


class ViewCluster(models.Model):
    """Photos that all match one centre. A photo may be in several."""

    area = models.ForeignKey(GeoCluster, models.CASCADE, related_name="views")
    centre = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    landmark = models.ForeignKey(Landmark, models.SET_NULL, null=True, related_name="views")
    public = models.BooleanField()

    photo_count: int
    objects = ViewClusterQuerySet.as_manager()


class ViewMemberQuerySet(models.QuerySet["ViewMember"]):
    def visible(self, public_only: bool) -> "ViewMemberQuerySet":
        """The centre, then the best matches."""
        return (self.filter(photo__public=True) if public_only else self).order_by(*BEST_FIRST)


class ViewMember(models.Model):
    view = models.ForeignKey(ViewCluster, models.CASCADE, related_name="members")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    inliers = models.PositiveIntegerField(null=True)  # none for the centre
    transform = models.JSONField()

    objects = ViewMemberQuerySet.as_manager()

    @property
    def matrix(self) -> NDArray[np.float64]:
        """(3, 3), from the centre's coordinates to this photo's, both in units of the photo's longer side."""
        return np.array(self.transform, np.float64)

    def matrix_from(self, other: "ViewMember") -> NDArray[np.float64]:
        """The same, but from another member's coordinates."""
        return self.matrix @ np.linalg.pinv(other.matrix)


@receiver(photos_leaving)
def _grouped_with_them(photo_ids: Any, **_: Any) -> set[int]:
    views = ViewMember.objects.filter(photo__in=photo_ids).values("view")
    # Or a photo that is brought straight back would leave the area looking as if nothing had happened.
    areas = GeoCluster.objects.filter(views__in=views)
    areas.update(fingerprint=GeoCluster.DAMAGED)
    members = Landmark.photos.through.objects
    landmarks = members.filter(photo__in=photo_ids).values("landmark")
    return {
        *areas.exclude(centre=None).values_list("centre", flat=True),
        *ViewMember.objects.filter(view__in=views).values_list("photo", flat=True),
        *members.filter(landmark__in=landmarks).values_list("photo", flat=True),
    }


class CentreSearch(models.Model):
    """What a photo matched in its whole geo cluster. It holds until the graph changes near that photo."""

    centre = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="+")
    surroundings = models.BigIntegerField()
    matches = models.JSONField()  # rows of photo id, inliers and transform


class LandmarkLabel(models.Model):
    """A landmark's name for one audience. Read it through geo.landmarks.labels, which hides an outdated one."""

    landmark = models.ForeignKey(Landmark, models.CASCADE, related_name="labels")
    public_only = models.BooleanField()
    name = models.TextField()  # empty if the captions give none
    wikipedia = models.TextField(default="")
    geonames_id = models.BigIntegerField(null=True)
    tags = models.JSONField(default=list)
    search_text = models.TextField()
    photo_count = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=32)  # of the captions and position that it came from

    class Meta:
        constraints = [models.UniqueConstraint(fields=["landmark", "public_only"], name="one_label_per_audience")]
        indexes = [models.Index(fields=["-photo_count", "landmark"], name="largest_landmarks")]


class ReconstructionQuerySet(models.QuerySet["Reconstruction"]):
    def usable(self, public_only: bool) -> "ReconstructionQuerySet":
        """Those whose photos all still exist, and are this audience's to see. The best comes first."""
        held = Reconstruction.photos.through.objects.filter(reconstruction=OuterRef("pk"))
        held = held.filter(photo__public=True) if public_only else held
        count = Subquery(held.values(n=Func("pk", function="COUNT")))
        return self.filter(photo_count=count).defer("data").order_by("-built", "public_only")


class Reconstruction(models.Model):
    """A model, or a failed attempt at one. A landmark with private photos has a second, made without them."""

    landmark = models.ForeignKey(Landmark, models.CASCADE, null=True, related_name="reconstructions")
    # In place of a landmark that was merged into another, so that undoing the merge brings the model back.
    merge = models.ForeignKey(Merge, models.CASCADE, null=True, related_name="+")
    public_only = models.BooleanField()
    photos = models.ManyToManyField(Photo, related_name="+")  # all that were tried, with any from around it
    photo_count = models.PositiveIntegerField()  # of those, at the time
    chosen_from = models.PositiveIntegerField()  # how many photos the landmark then had
    built = models.BooleanField()
    # A search.vision.structure.model.SceneModel. It holds no position: the photos' geotags place it as it is read.
    data = models.BinaryField()

    objects = ReconstructionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["landmark", "public_only"], name="one_model_per_audience")]
