"""The installation's own rows: tokens and invitations, what clients have used up, and the data folder's identity."""

from django.conf import settings
from django.db import models


class ApiToken(models.Model):
    """Only a digest is kept, so a copy of the database signs nobody in."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    """Lets one person become a curator. It is deleted when it is used."""

    inviter = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")
    name = models.CharField(max_length=100, blank=True)  # whom it is meant for
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()


class Spending(models.Model):
    """What one client has used of an allowance. It is in the database so that all web processes share it."""

    key = models.CharField(primary_key=True, max_length=64)  # a keyed digest, so that no address is kept
    repaid_at = models.FloatField(db_index=True)  # the Unix time at which the allowance is whole again
    spent_at = models.FloatField(default=0)  # to notice a clock that was set back


class Identity(models.Model):
    """One row, which the data folder's `identity` file repeats. It is not backed up: a restored copy gets its own."""

    name = models.CharField(primary_key=True, max_length=64)
