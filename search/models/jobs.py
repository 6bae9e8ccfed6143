"""Background work. All of its state is here, so a lost message or a killed worker loses nothing."""

from django.db import models

from search.models.photos import Source


class Claimable(models.Model):
    """Work that one process at a time may hold. Its writes filter on the token, so a replaced one changes nothing."""

    token = models.UUIDField(null=True)
    worker = models.TextField(default="")  # "pid@host"
    heartbeat_at = models.DateTimeField(null=True)
    crashes = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True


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
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    @property
    def finished(self) -> bool:
        return self.finished_at is not None


class JobItem(Claimable):
    """A piece of a job's current step. Many workers take these side by side, and delete each as it is done."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="items")
    name = models.TextField()
    payload = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["token"], condition=models.Q(token__isnull=False), name="claimed_items")]

    def __str__(self) -> str:
        return self.name


class JobNote(models.Model):
    """Something to tell the user about one file, or about the job as a whole."""

    class Level(models.TextChoices):
        FAILED = "failed"
        WARNING = "warning"
        DUPLICATE = "duplicate"

    job = models.ForeignKey(Job, models.CASCADE, related_name="notes")
    level = models.CharField(max_length=16, choices=Level)
    file = models.TextField(default="")
    cause = models.TextField()

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}" if self.file else self.cause
