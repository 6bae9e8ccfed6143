"""A curator's table as it was last read, cell for cell, so that it can be given back whole."""

from django.db import models

from search.models.fields import PathField
from search.models.photos import Source


class Catalogue(models.Model):
    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="catalogue")
    # Each with its `name` (empty for a CSV), `hidden`, `width`, and `header_line` (null if it lists no photos).
    sheets = models.JSONField(default=list)
    digest = models.CharField(max_length=32)  # of its rows


class CatalogueRow(models.Model):
    """Every row that holds anything: the header, what stands above it, and rows that name no photo too."""

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="rows", db_index=False)
    sheet = models.PositiveSmallIntegerField(default=0)  # its place in `sheets`
    line = models.PositiveIntegerField()
    path = PathField(null=True)  # of the photo that it names
    cells = models.JSONField()  # of search.formats.sheets.Cell

    class Meta:
        constraints = [models.UniqueConstraint(fields=["catalogue", "sheet", "line"], name="one_row_per_line")]
