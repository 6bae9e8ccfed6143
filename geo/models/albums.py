import uuid

from django.db import models


class Album(models.Model):
    """A trip that someone is geotagging. It is no part of the collection, and only its keys open it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key_digest = models.CharField(max_length=64)
    share_key = models.CharField(max_length=64, default="")  # empty while it is not shared
    title = models.TextField(default="")
    by_curator = models.BooleanField(default=False)
    expires = models.DateTimeField(db_index=True)
    size_bytes = models.BigIntegerField(default=0)
    track_names = models.JSONField(default=list)
    clock_offset_s = models.BigIntegerField(null=True)  # null to have it worked out
    corrections = models.JSONField(default=dict)  # by device: the "reading" of a photo, and when it "really" was
    # Of {"what": words, "before": {photo id: decision}}, oldest first. A change of clock adds the old "clocks".
    history = models.JSONField(default=list)
    version = models.BigIntegerField(default=1)  # rises with every change, so that a page can ask "anything new?"

    def __str__(self) -> str:
        return self.title


class AlbumPhoto(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        LOCATING = "locating"
        MATCHING = "matching"  # located by itself, and not yet compared with the rest of the album
        DONE = "done"
        FAILED = "failed"

    album = models.ForeignKey(Album, models.CASCADE, related_name="photos")
    name = models.TextField()
    folder = models.CharField(max_length=64)  # photos and sidecars are paired by name within one
    directory = models.TextField(default="")  # its folder on the owner's computer, which downloads keep
    twins = models.JSONField(default=list)  # other files of the same shot, as geo.albums.files.AlbumFile
    digest = models.CharField(max_length=64)
    size_bytes = models.BigIntegerField()
    public_only = models.BooleanField(default=True)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    error = models.TextField(default="")
    embedded = models.JSONField(default=dict)  # the file's own metadata
    metadata = models.JSONField(default=dict)  # the same, under its sidecars'
    seen = models.JSONField(null=True)
    searched = models.BigIntegerField(null=True, default=0)  # the collection's revision then; null to search again
    landmark = models.TextField(default="")
    wikipedia = models.TextField(default="")
    links = models.JSONField(default=dict)
    decision = models.JSONField(null=True)  # a placement, or {} for "leave it unplaced"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["album", "digest"], name="one_of_each_in_an_album")]

    def __str__(self) -> str:
        return self.name
