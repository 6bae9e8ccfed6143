"""The collection's revision, the record of which photos each one changed, and the lock that puts changes in order.

Whatever is worked out from the whole collection notes the revision that it began at, and later reads again only the
photos that `changed_since` names. If that cannot say, it reads everything.
"""

import json
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, TypeVar

from django.db import connection, models, transaction

Row = TypeVar("Row", bound=models.Model)
MOST_FOLLOWED = 20_000  # photos, or records; past that, reading everything costs little beside the change itself
_is_changing = ContextVar("changing", default=False)


class Revision(models.Model):
    """A number that grows whenever a photo comes, goes or changes."""

    number = models.BigIntegerField()
    altered = models.BigIntegerField(default=0)  # the number when a photo, its features or its matches last went

    @classmethod
    def current(cls) -> int:
        return cls.objects.values_list("number", flat=True).first() or 0

    @classmethod
    def bump(cls, photo_ids: Iterable[int | None] = (), *, losing: bool = False, repacked: bool = False) -> None:
        """Outdates kept answers, and all that is known of these photos. Call it in the change's own transaction.

        `losing` outdates the features that processes keep in memory too. `repacked` is as in `ChangeRecord`.
        """
        ids = sorted({int(each) for each in photo_ids if each is not None})
        # The clock and the random step keep a number from being used twice, even after a rollback or a restore.
        step, clock = 1 + secrets.randbelow(1000), time.time_ns() // 1000
        number = f"CASE WHEN number + {step} > {clock} THEN number + {step} ELSE {clock} END"
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            _update_row(f"number = {number}, altered = {number if losing else 'altered'}")
            cursor.execute(
                "INSERT INTO search_changerecord (number, photo_ids, repacked) "
                "VALUES ((SELECT MAX(number) FROM search_revision), %s, %s)",
                [json.dumps(ids) if len(ids) <= MOST_FOLLOWED else None, repacked],
            )


class ChangeRecord(models.Model):
    """One for each recent revision. They are written under the lock, so they are committed in order of number."""

    number = models.BigIntegerField(unique=True)
    photo_ids = models.JSONField(null=True)  # none if they were too many
    repacked = models.BooleanField(default=False)  # they only moved to another segment of the index


class Bookmark(models.Model):
    """How far a step of the refresh has read the records. See search.jobs.bookmarks."""

    name = models.CharField(primary_key=True, max_length=32)
    revision = models.BigIntegerField()
    basis = models.CharField(max_length=32)  # a digest of whatever else its result depends on
    waiting = models.JSONField()  # ids of the photos that it then still had to do
    thorough_at = models.DateTimeField()  # when it last read everything


def changed_since(revision: int, *, repacked: bool = False) -> set[int] | None:
    """The photos that came, went or changed after it. None if they are too many, or the records do not say."""
    records = ChangeRecord.objects.filter(number__gte=revision).order_by("number").values_list("number", "photo_ids")
    if not repacked:
        records = records.exclude(repacked=True, number__gt=revision)
    rows = list(records[: MOST_FOLLOWED + 1])
    # A revision with no record is too old, was rolled back, or is another database's.
    if not rows or rows[0][0] != revision or len(rows) > MOST_FOLLOWED or any(ids is None for _, ids in rows[1:]):
        return None
    changed = {photo_id for _, ids in rows[1:] for photo_id in ids or ()}
    return changed if len(changed) <= MOST_FOLLOWED else None


@transaction.atomic
def forget_changes() -> None:
    """Has everything read afresh, after photos were changed without a record."""
    Revision.bump(losing=True)
    ChangeRecord.objects.filter(number__lt=Revision.current()).delete()


def forget_old_changes() -> None:
    newest_first = ChangeRecord.objects.order_by("-number").values_list("number", flat=True)
    for number in newest_first[MOST_FOLLOWED : MOST_FOLLOWED + 1]:
        ChangeRecord.objects.filter(number__lte=number).delete()


@contextmanager
def collection_lock() -> Iterator[None]:
    """A transaction during which nobody else changes the collection, so that what it reads stays true."""
    with transaction.atomic():
        _update_row("number = number")
        yield


@contextmanager
def changing_collection() -> Iterator[None]:
    """Takes `collection_lock` and raises the revision. A change within a change is part of it."""
    if _is_changing.get():
        yield
        return
    with transaction.atomic():
        Revision.bump()
        outer = _is_changing.set(True)
        try:
            yield
        finally:
            _is_changing.reset(outer)


class Recorded(models.Model):
    """A row about photos. Writing it records them, so that no caller can leave a cache stale."""

    PHOTO_COLUMNS: ClassVar[tuple[str, ...]]

    class Meta:
        abstract = True

    @changing_collection()
    def save(self, *args: Any, **options: Any) -> None:
        super().save(*args, **options)
        Revision.bump(self.photo_ids())

    @changing_collection()
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        photo_ids, deleted = self.photo_ids(), super().delete(*args, **options)
        Revision.bump(photo_ids, losing=True)
        return deleted

    def photo_ids(self) -> list[int]:
        return [getattr(self, column) for column in self.PHOTO_COLUMNS]


class RecordedQuerySet(models.QuerySet[Row]):
    """The same for many rows of a `Recorded` model at once."""

    @changing_collection()
    def bulk_create(self, *args: Any, **options: Any) -> list[Row]:
        rows: list[Any] = super().bulk_create(*args, **options)
        Revision.bump(photo_id for row in rows for photo_id in row.photo_ids())
        return rows

    @changing_collection()
    def update(self, **values: Any) -> int:
        with self._recording(losing=False):
            return super().update(**values)

    @changing_collection()
    def delete(self) -> tuple[int, dict[str, int]]:
        with self._recording(losing=True):
            return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]  # as in Django, there is no Photo.objects.delete()

    @contextmanager
    def _recording(self, *, losing: bool) -> Iterator[None]:
        rows = list(self.values_list(*self.model.PHOTO_COLUMNS))  # type: ignore[attr-defined]
        yield
        if rows:
            Revision.bump((photo_id for row in rows for photo_id in row), losing=losing)


def _update_row(assignments: str) -> None:
    """Writing the one row is what takes the lock. In plain SQL, since every write of a photo comes this way."""
    with connection.cursor() as cursor:
        cursor.execute(statement := f"UPDATE search_revision SET {assignments}")
        if not cursor.rowcount:
            Revision.objects.get_or_create(pk=1, defaults={"number": 0})
            cursor.execute(statement)
