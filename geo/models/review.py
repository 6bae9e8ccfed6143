"""The review desk. Proposals and examinations are derived; everything else here is a person's word, and is kept."""

import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.dispatch import receiver

from geo.models.landmarks import Landmark
from search.models import IndexEntry, Photo, Revision, changing_collection
from search.models.photos import photos_leaving


class Decision(models.Model):
    curator = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    username = models.CharField(max_length=150)  # outlives the account
    made_at = models.DateTimeField(auto_now_add=True)
    summary = models.TextField()
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undone_by")


class Change(models.Model):
    """One thing that a decision touched, and how it stood before. It is no foreign key, as the thing may be gone."""

    class Subject(models.TextChoices):  # in the order that they are put back
        PHOTO = "photo"
        LANDMARK = "landmark"
        PROPOSAL = "proposal"

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="changes")
    subject = models.CharField(max_length=8, choices=Subject)
    key = models.BigIntegerField()
    before = models.JSONField(null=True)  # none if the decision created it
    inherited_from = models.BigIntegerField(null=True)  # the photo decided on, if `key` is a later copy of it

    class Meta:
        indexes = [models.Index(fields=["subject", "key"], name="change_subject")]


class LandmarkEdit(models.Model):
    """What curators have said of a landmark. It names photos by id, so clustering can build the landmark again."""

    landmark = models.OneToOneField(
        Landmark, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="edit"
    )
    parts = models.JSONField()  # lists of photo ids: one for each landmark that was merged into it
    excluded = models.JSONField(default=list)
    public = models.BooleanField()  # as clustering had it
    hidden = models.BooleanField(default=False)
    cover_id = models.BigIntegerField(null=True)
    name = models.TextField(null=True)  # none leaves it to the captions; empty says that it has no name
    wikipedia = models.TextField(default="")
    geonames_id = models.BigIntegerField(null=True)
    former_names = models.JSONField(default=list)  # which answers no longer give

    @changing_collection()
    def save(self, *args: Any, **options: Any) -> None:
        self._record_photos()
        super().save(*args, **options)

    @changing_collection()
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        self._record_photos()
        return super().delete(*args, **options)

    @property
    def pinned(self) -> set[int]:
        return {photo_id for part in self.parts for photo_id in part}

    @property
    def named(self) -> set[int]:
        return self.pinned.union(self.excluded)

    def _record_photos(self) -> None:
        """So that the next refresh groups and names them again."""
        earlier = (edit.named for edit in LandmarkEdit.objects.filter(pk=self.pk))
        members = Photo.objects.filter(landmarks=self.pk).values_list("pk", flat=True)
        Revision.bump(self.named.union(members, *earlier))


class Contribution(models.Model):
    """A photo that a visitor offers. It is no part of the collection; accepting it imports a copy."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)  # whoever knows it can withdraw the photo
    name = models.TextField()
    digest = models.CharField(max_length=32, unique=True)
    size_bytes = models.BigIntegerField()
    title = models.TextField()
    author = models.TextField()
    decided_at = models.DateTimeField(null=True)
    accepted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class Proposal(models.Model):
    """An open item of the queue."""

    class Kind(models.TextChoices):
        GEOTAG = "geotag", "Wrong geotags"
        CONTRIBUTION = "contribution", "Contributions"
        NAME = "name", "Doubtful names"
        POSITION = "position", "Missing positions"
        LANDMARK = "landmark", "New landmarks"
        DUPLICATE = "duplicate", "Duplicates"
        UNPLACED = "unplaced", "Hard to place"  # a missing position, with only guesses to offer or none

    kind = models.CharField(max_length=16, choices=Kind)
    question = models.CharField(max_length=100, unique=True)  # the same whenever the same thing is proposed
    value = models.FloatField()
    skips = models.PositiveIntegerField(default=0)
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="+")
    lead = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="+")  # its best match
    landmark = models.ForeignKey(Landmark, models.CASCADE, null=True, related_name="+")
    contribution = models.OneToOneField(Contribution, models.CASCADE, null=True, related_name="+")
    details = models.JSONField()  # what is proposed, and the photos that speak for it

    class Meta:
        ordering = ["skips", "-value", "pk"]
        indexes = [
            models.Index(fields=["skips", "-value", "id"], name="proposal_order"),
            models.Index(fields=["kind", "skips", "-value", "id"], name="proposal_order_in_kind"),
        ]


class Settled(models.Model):
    """A question that a curator has answered, and that is not asked again."""

    question = models.CharField(primary_key=True, max_length=100)
    places = models.JSONField(null=True)  # that were offered for a missing position; none if that was not noted


class Examination(models.Model):
    """What a photo's proposals were worked out from. It goes when the photo's features or best matches do."""

    entry = models.OneToOneField(IndexEntry, models.CASCADE, primary_key=True, related_name="examination")
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)
    lead = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="+")
    twin = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="+")
    # For a photo with no position:
    stated_place = models.TextField(default="")
    vector = models.BinaryField(default=b"")  # the global vector that it was searched with, in half precision
    bar = models.FloatField(null=True)  # how like it a newly placed photo must be to help; none if it needs no help

    class Meta:
        indexes = [models.Index(fields=["bar"], condition=models.Q(bar__isnull=False), name="examination_in_doubt")]


@receiver(photos_leaving)
def _examined_against_them(photo_ids: Any, **_: Any) -> list[int]:
    lost = Examination.objects.filter(models.Q(lead__in=photo_ids) | models.Q(twin__in=photo_ids))
    return list(lost.values_list("entry__photo", flat=True))
