"""Lets a step of the refresh look only at the photos that have changed since it last ran.

It looks at all of them the first time, after a large change, and once its bookmark has been dropped.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import QuerySet
from django.utils import timezone
from xxhash import xxh3_128_hexdigest

from search.common.chunks import id_list
from search.models import Bookmark, Revision
from search.models.revision import MOST_FOLLOWED, changed_since


@dataclass
class News:
    photo_ids: set[int] | None  # None stands for all
    waiting: list[int] = field(default_factory=list)  # set it to have these named again next time

    def among(self, rows: QuerySet[Any], column: str = "pk") -> QuerySet[Any]:
        """The rows whose `column` names one of the photos."""
        return rows if self.photo_ids is None else rows.filter(**{f"{column}__in": id_list(self.photo_ids)})


@contextmanager
def catching_up(name: str, basis: str = "", *, resumable: bool = True) -> Iterator[News]:
    """The bookmark moves only if the block ends without an error. Another `basis` makes all photos news.

    Work that is not `resumable` looks at all photos after it has been cut short.
    """
    now, basis = Revision.current(), xxh3_128_hexdigest(basis.encode())
    mark = Bookmark.objects.filter(pk=name, basis=basis).first()
    changed = changed_since(mark.revision) if mark else None
    news = News(changed.union(mark.waiting) if mark and changed is not None else None)
    if changed and not resumable:
        Bookmark.objects.filter(pk=name).update(revision=-1)
    yield news
    if len(news.waiting) > MOST_FOLLOWED:
        Bookmark.objects.filter(pk=name).delete()
    elif mark is None or changed is None:
        fresh = Bookmark(name=name, revision=now, basis=basis, waiting=news.waiting, thorough_at=timezone.now())
        columns = ["revision", "basis", "waiting", "thorough_at"]
        Bookmark.objects.bulk_create([fresh], update_conflicts=True, unique_fields=["name"], update_fields=columns)
    elif changed or (mark.revision, mark.waiting) != (now, news.waiting):
        # One that was dropped meanwhile stays dropped.
        Bookmark.objects.filter(pk=name, basis=basis).update(revision=now, waiting=news.waiting)


def pending(name: str, rows: QuerySet[Any], column: str = "pk") -> list[int]:
    """The ascending ids of the photos in `rows`, which a photo may enter only by a change that is recorded."""
    try:
        basis = str(rows.query)
    except EmptyResultSet:
        return []
    with catching_up(name, basis) as news:
        news.waiting = sorted(set(news.among(rows, column).values_list(column, flat=True)))
    return news.waiting


def drop_bookmarks() -> None:
    Bookmark.objects.all().delete()


def drop_old_bookmarks(age: timedelta) -> None:
    now = timezone.now()
    if (old := Bookmark.objects.exclude(thorough_at__range=(now - age, now))).exists():  # writing takes SQLite's lock
        old.delete()
