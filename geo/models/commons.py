"""How far each import from Wikimedia Commons has got."""

from django.db import models

from search.models import Source


class CommonsArea(models.Model):
    OF_CHECKS = "sights"  # in place of bounds

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="commons_area")
    bounds = models.CharField(max_length=80, unique=True)  # "west,south,east,north"
    boxes = models.JSONField(default=list)  # still to be listed in this round
    finer_boxes = models.JSONField(default=list)  # the quarters of this round's full boxes

    def __str__(self) -> str:
        return self.bounds


class CommonsFile(models.Model):
    class State(models.TextChoices):
        LISTED = "listed"
        DOWNLOADED = "downloaded"
        IMPORTED = "imported"  # it stays so if a curator removes the photo, which is then not fetched again
        KNOWN = "known"  # the collection has it from another source
        PASSED = "passed"  # it could not be had or used; the next import of the area tries again

    area = models.ForeignKey(CommonsArea, models.CASCADE, related_name="files")
    sight = models.ForeignKey("geo.AtlasPlace", models.SET_NULL, null=True, related_name="+")  # that it was listed for
    page_id = models.BigIntegerField(db_index=True)
    title = models.TextField()
    latitude = models.FloatField()
    longitude = models.FloatField()
    state = models.CharField(max_length=16, choices=State, default=State.LISTED)
    metadata = models.JSONField(default=dict)  # search.formats.metadata.Metadata, once downloaded
    refused_until = models.DateTimeField(null=True)  # set by a 429, and kept so that the file stays at the back

    class Meta:
        constraints = [models.UniqueConstraint(fields=["area", "page_id"], name="commons_file_once")]

    def __str__(self) -> str:
        return self.title
