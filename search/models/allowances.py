from django.db import models


class Spending(models.Model):
    """What one client has used of an allowance. It is in the database so that all web processes share it."""

    key = models.CharField(primary_key=True, max_length=64)  # a keyed digest, so that no address is kept
    repaid_at = models.FloatField(db_index=True)  # the Unix time at which the allowance is whole again
    spent_at = models.FloatField(default=0)  # to notice a clock that was set back

    def __str__(self) -> str:
        return self.key
