"""Vectors of the world model, in whose space photos and texts can be compared. See search.engine.meanings."""

from django.db import models

from search.models.photos import Photo
from search.models.revision import Recorded, RecordedQuerySet


class TextMeaning(models.Model):
    """Only for public names, such as the atlas's: a row outlives whatever asked for it."""

    model = models.CharField(max_length=40)
    text = models.TextField()
    vector = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "text"], name="one_meaning_per_text")]

    def __str__(self) -> str:
        return self.text


class PhotoMeaning(Recorded):
    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="meaning")
    model = models.CharField(max_length=40)
    vector = models.BinaryField()
    title = models.TextField()  # as it was when it was read
    title_vector = models.BinaryField()  # empty if it says nothing

    PHOTO_COLUMNS = ("photo_id",)
    objects = RecordedQuerySet["PhotoMeaning"].as_manager()

    def __str__(self) -> str:
        return f"Meaning of photo {self.pk}"
