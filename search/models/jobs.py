"""Background work. All of its state is here, so a lost message or a killed worker loses nothing."""

from typing import Self

from django.db import models
from django.utils import timezone

from search.models.photos import Source

IMPORT, REFRESH, MEANINGS = "import", "refresh", "meanings"  # the kinds of job that this app defines

_OUTCOMES = {
    "added": "added",
    "no_position": "of them without a position",
    "updated": "updated",
    "moved": "moved",
    "unchanged": "unchanged",
    "duplicate": "already in the collection",
    "gone": "no longer there",
    "removed": "left out, having been removed",
    "failed": "failed",
    "raw": "paired as RAW and JPEG",
    "no_file": "listed with no file",
    "other": "passed over (not photos)",
}


class Claimable(models.Model):
    """Work that one process at a time may hold. Its writes filter on the token, so a replaced one changes nothing."""

    token = models.UUIDField(null=True)
    worker = models.TextField(default="")  # "pid@host"
    heartbeat_at = models.DateTimeField(null=True)
    crashes = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> Self:
        return self.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])

    def listed(self) -> Self:
        """Newest first. Refreshes are routine, so of the finished ones only the last is of interest."""
        refreshes = Job.objects.filter(kind=REFRESH, finished_at__isnull=False)
        return self.exclude(pk__in=refreshes.order_by("-pk").values("pk")[1:]).order_by("-pk")


class Job(Claimable):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=32)
    title = models.TextField()
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="jobs")
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    step = models.PositiveSmallIntegerField(default=0)  # the next one to start
    stage = models.TextField(default="")
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    counts = models.JSONField(default=dict)  # outcome -> how many
    error = models.TextField(default="")
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(default=timezone.now)
    turn_at = models.DateTimeField(default=timezone.now)  # when `due_at` was set, which tells one turn from the next
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    @property
    def finished(self) -> bool:
        return self.finished_at is not None

    @property
    def summary(self) -> str:
        labels = _OUTCOMES | {outcome: outcome for outcome in self.counts if outcome not in _OUTCOMES}
        return ", ".join(f"{self.counts[name]:,} {label}" for name, label in labels.items() if self.counts.get(name))


class JobItem(Claimable):
    """A piece of a job's current step. Many workers take these side by side, and delete each as it is done."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="items", db_index=False)
    name = models.TextField()
    payload = models.JSONField()

    class Meta:
        indexes = [
            models.Index(fields=["token"], condition=models.Q(token__isnull=False), name="claimed_items"),
            models.Index(fields=["job", "id"], name="items_in_order"),
        ]


class JobNote(models.Model):
    """Something to tell the user about one file, or about the job as a whole."""

    class Level(models.TextChoices):
        FAILED = "failed"
        WARNING = "warning"
        GUESS = "guess"  # a CSV's encoding
        DUPLICATE = "duplicate"

    TROUBLES = (Level.FAILED, Level.WARNING)

    job = models.ForeignKey(Job, models.CASCADE, related_name="notes")
    level = models.CharField(max_length=16, choices=Level)
    file = models.TextField(default="")
    cause = models.TextField()

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}" if self.file else self.cause
