from django.db import models

from geo.models.landmark import Landmark


class LandmarkLabel(models.Model):
    """A landmark's name for one audience. Read it through geo.naming.landmarks, which hides an outdated one."""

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

    def __str__(self) -> str:
        return self.name
