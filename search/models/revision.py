"""The collection's revision, which every cache is keyed on, and the lock that makes its changes come one at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import models, transaction
from django.db.models import F
from django.db.models.expressions import Combinable
from django.db.models.functions import Greatest

_open_change_only_adds: ContextVar[bool | None] = ContextVar("only_added", default=None)  # None outside a change


class Revision(models.Model):
    """A number that grows whenever a photo comes, goes or changes."""

    number = models.BigIntegerField()
    altered = models.BigIntegerField(default=0)  # the number when a searchable photo last changed or went

    @classmethod
    def current(cls) -> int:
        return cls.objects.values_list("number", flat=True).first() or 0

    @classmethod
    def bump(cls, *, only_added: bool = False) -> None:
        """Outdates every cache. To change something as well, use `changing_collection`."""
        # Following the clock means that no number is used twice, even after a rollback or a restored backup.
        number = Greatest(F("number") + 1, time.time_ns() // 1000)
        _update_row(number=number, altered=F("altered") if only_added else number)


@contextmanager
def collection_lock() -> Iterator[None]:
    """A transaction during which nobody else changes the collection, so that what it reads stays true."""
    with transaction.atomic():
        _update_row(number=F("number"))
        yield


@contextmanager
def changing_collection(*, only_added: bool = False) -> Iterator[None]:
    """Takes `collection_lock` and outdates every cache, the mask of private photos included.

    `only_added` spares every process reading again the photos that it knows. A change within a change is part of it.
    """
    if _open_change_only_adds.get() in (False, only_added):
        yield
        return
    with transaction.atomic():
        Revision.bump(only_added=only_added)
        outer = _open_change_only_adds.set(only_added)
        try:
            yield
        finally:
            _open_change_only_adds.reset(outer)


def _update_row(**values: Combinable) -> None:
    """Writing the one row is what takes the lock."""
    while not Revision.objects.update(**values):
        Revision.objects.get_or_create(pk=1, defaults={"number": 0})
