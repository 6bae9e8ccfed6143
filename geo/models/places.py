"""Named points from GeoNames and Wikipedia, and how far each area has been fetched."""

from django.db import models


class Place(models.Model):
    """The stored form of geo.places.gazetteer.entries.Entry."""

    cell = models.IntegerField()  # geo.places.gazetteer.lookup
    title = models.TextField()
    latitude = models.FloatField()
    longitude = models.FloatField()
    wiki = models.CharField(max_length=32, db_default="")
    geonames_id = models.BigIntegerField(db_default=0)
    kind = models.TextField(db_default="")
    aliases = models.TextField(db_default="")
    extract = models.TextField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("cell", "title", "wiki", "geonames_id"), name="place_once"),)
        indexes = (models.Index(fields=("geonames_id",), condition=models.Q(geonames_id__gt=0), name="place_geonames"),)


class Coverage(models.Model):
    """One service's progress through one coarse square of the globe."""

    class Service(models.TextChoices):
        WIKIPEDIA = "wikipedia"
        GEONAMES = "geonames"
        EXTRACTS = "extracts"

    service = models.CharField(max_length=10, choices=Service)
    language = models.CharField(max_length=20)
    row = models.IntegerField()
    column = models.IntegerField()
    boxes = models.JSONField()  # still to be searched
    done = models.BooleanField(default=False)
    retry_at = models.DateTimeField(null=True)
    error = models.TextField(default="")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("service", "language", "row", "column"), name="coverage_once"),)
