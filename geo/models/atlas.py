"""The countries, regions, towns and sights of the whole world."""

from urllib.parse import quote, urlencode

from django.db import models

from search.common.geometry import Area, Position


def label_of(name: str, town: str, country: str) -> str:
    """Such as "Belém Tower, Lisbon, Portugal"."""
    return ", ".join(dict.fromkeys(part for part in (name, town, country) if part))


class AtlasPlace(models.Model):
    """A row is updated but never deleted, so its id can be kept elsewhere."""

    class Kind(models.TextChoices):
        SIGHT = "sight"
        TOWN = "town"
        REGION = "region"
        COUNTRY = "country"

    key = models.TextField(unique=True)  # what tells that a later load means the same place
    kind = models.CharField(max_length=8, choices=Kind)
    name = models.TextField()
    aliases = models.TextField(default="")  # one a line
    category = models.TextField(default="")  # of a sight, such as "castle"
    # What it lies in, or is.
    town = models.TextField(default="")
    region = models.TextField(default="")
    country = models.TextField(default="")
    latitude = models.FloatField()
    longitude = models.FloatField()
    radius_m = models.FloatField()  # its own extent, roughly
    fame = models.IntegerField()  # about how many languages have an article on it
    population = models.BigIntegerField(default=0)
    article = models.TextField(default="")  # its title in the English Wikipedia
    image = models.TextField(default="")  # the file name of its chosen photo on Commons
    commons_category = models.TextField(default="")

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        return label_of(self.name, self.town, self.country)

    @property
    def position(self) -> Position:
        return Position(self.latitude, self.longitude)

    @property
    def area(self) -> Area:
        return Area(self.position, self.radius_m)

    @property
    def wikipedia_url(self) -> str:
        """With no known article it is Wikipedia's search, which opens the article of that name if there is one."""
        if self.article:
            return "https://en.wikipedia.org/wiki/" + quote(self.article.replace(" ", "_"), safe="(),/:'")
        return "https://en.wikipedia.org/w/index.php?" + urlencode({"search": self.name})
