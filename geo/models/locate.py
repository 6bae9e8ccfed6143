import uuid
from typing import Any

from django.db import models

from search.common.geometry import Area, Box, Position


class Query(models.Model):
    """A search made on the pages, kept for a while so that its result can be shown. It is no part of the collection."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.CharField(max_length=64, db_index=True)  # a secret that the visitor's session holds
    expires = models.DateTimeField(db_index=True)
    name = models.TextField()
    photo = models.ForeignKey("search.Photo", models.CASCADE, null=True, related_name="+")  # "search with this one"
    sample = models.ForeignKey("search.Source", models.CASCADE, null=True, related_name="+")  # holds the file `name`
    contribution = models.ForeignKey("geo.Contribution", models.SET_NULL, null=True, related_name="+")
    size_bytes = models.BigIntegerField(default=0)
    width = models.IntegerField()
    height = models.IntegerField()
    region = models.JSONField(null=True)  # x1, y1, x2, y2, in fractions of the width and height
    hint_fields = models.JSONField(null=True)  # latitude, longitude and radius_m
    answer = models.JSONField(default=dict)  # Answer.stored()
    # What the answer was worked out for. If either has changed it may hold photos that must no longer be shown.
    revision = models.BigIntegerField(null=True)
    public_only = models.BooleanField(default=True)

    class Meta:
        ordering = ("-expires",)

    def __str__(self) -> str:
        return self.name

    @property
    def box(self) -> Box | None:
        if self.region is None:
            return None
        x1, y1, x2, y2 = self.region
        return Box(x1 * self.width, y1 * self.height, x2 * self.width, y2 * self.height)

    @property
    def hint(self) -> Area | None:
        fields: dict[str, Any] | None = self.hint_fields
        return Area(Position(fields["latitude"], fields["longitude"]), fields["radius_m"]) if fields else None

    @hint.setter
    def hint(self, area: Area | None) -> None:
        self.hint_fields = {**area.centre._asdict(), "radius_m": area.radius_m} if area else None
