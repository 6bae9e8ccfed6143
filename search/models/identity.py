from django.db import models


class Identity(models.Model):
    """One row, which the data folder's `identity` file repeats. It is not backed up: a restored copy gets its own."""

    name = models.CharField(primary_key=True, max_length=64)

    def __str__(self) -> str:
        return self.name
