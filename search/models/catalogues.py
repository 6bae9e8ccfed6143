"""A curator's table as it was last read, cell for cell, so that it can be given back whole."""

from django.db import models

from search.models.fields import PathField
from search.models.photos import Source


class Catalogue(models.Model):
    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="catalogue")
    sheet = models.TextField(default="")  # empty for a CSV
    header_line = models.PositiveIntegerField()
    width = models.PositiveIntegerField()  # of its longest row
    digest = models.CharField(max_length=32)  # of its rows


class CatalogueRow(models.Model):
    """Every row that holds anything: the header, what stands above it, and rows that name no photo too."""

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="rows", db_index=False)
    line = models.PositiveIntegerField()
    path = PathField(null=True)  # of the photo that it names
    cells = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["catalogue", "line"], name="one_row_per_line")]
