"""What the world model makes of an album. It goes when the album does."""

from django.db import models

from geo.models.albums import Album, AlbumPhoto


class AlbumMeaning(models.Model):
    photo = models.OneToOneField(AlbumPhoto, models.CASCADE, primary_key=True, related_name="+")
    model = models.CharField(max_length=40)
    vector = models.BinaryField()

    def __str__(self) -> str:
        return f"Meaning of album photo {self.pk}"


class Itinerary(models.Model):
    """Places are ids in the atlas."""

    album = models.OneToOneField(Album, models.CASCADE, primary_key=True, related_name="+")
    stated = models.JSONField(default=list)  # the places that its owner named
    struck = models.JSONField(default=list)  # proposals that its owner took off
    proposed = models.JSONField(default=list)  # of [place, how many photos seem to be there], in order of time
    shares = models.JSONField(default=list)  # of [sight, how many of its photos a check would fetch]

    def __str__(self) -> str:
        return f"Stops of album {self.pk}"
