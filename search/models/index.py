"""What is derived from pixels: features, the parts of the index, and the matching graph."""

from typing import Any, Self

import numpy as np
from django.db import models
from django.dispatch import receiver
from numpy.typing import NDArray

from search.models.photos import Photo, photos_leaving
from search.models.revision import Recorded, RecordedQuerySet


class Features(models.Model):
    """Apart from IndexEntry, because changing any column would rewrite the whole of `data`."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="features")
    data = models.BinaryField()


class BulkyFeatures(models.Model):
    """The photos whose features were in the first, larger format at the upgrade, until a refresh has seen to them."""

    photo_id = models.BigIntegerField(primary_key=True)  # the photo may have gone since


class IndexPart(models.Model):
    """A folder of arrays that never changes. Parts are swapped by changing these rows in one transaction."""

    class Kind(models.TextChoices):
        CODEBOOK = "codebook"
        CONFUSERS = "confusers"
        SEGMENT = "segment"

    name = models.CharField(primary_key=True, max_length=32)
    kind = models.CharField(max_length=16, choices=Kind)
    photos = models.PositiveIntegerField()  # that it holds, or that there were to learn from


class IndexEntry(Recorded):
    """Describing a photo again makes a new row, so work begun on the old features cannot mark the new ones done."""

    photo = models.OneToOneField(Photo, models.CASCADE, related_name="entry")
    model = models.CharField(max_length=32)  # empty for SIFT alone
    quality = models.CharField(max_length=16)
    segment = models.ForeignKey(IndexPart, models.SET_NULL, null=True, related_name="entries")
    linked = models.BooleanField(default=False, db_index=True)

    PHOTO_COLUMNS = ("photo_id",)
    objects = RecordedQuerySet["IndexEntry"].as_manager()


class EdgeQuerySet(RecordedQuerySet["Edge"]):
    def touching(self, photo_ids: Any) -> Self:
        """`photo_ids` is whatever an `__in` filter takes."""
        return self.filter(models.Q(a__in=photo_ids) | models.Q(b__in=photo_ids))


class Edge(Recorded):
    """Two photos that probably share a view. `a` has the lower id."""

    a = models.ForeignKey(Photo, models.CASCADE, related_name="+", db_index=False)
    b = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    inliers = models.PositiveIntegerField()
    odds = models.FloatField()  # log-odds that they show one place
    transform = models.JSONField()  # nine numbers

    PHOTO_COLUMNS = ("a_id", "b_id")
    objects = EdgeQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["a", "b"], name="one_edge_per_pair")]

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The homography from a to b, each in units of its longer side."""
        return np.array(self.transform, np.float64).reshape(3, 3)


@receiver(photos_leaving)
def _their_matches(photo_ids: Any, **_: Any) -> set[int]:
    return {end for ends in Edge.objects.touching(photo_ids).values_list("a", "b") for end in ends}
