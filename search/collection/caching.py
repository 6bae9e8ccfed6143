"""Keeps what would take a pass over the whole collection, such as its size, until the collection changes."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from django.conf import settings
from django.db.models import Count

from search.models import Photo, Revision, Source

T = TypeVar("T")
MOST_KEPT = 48


def remembered(key: Hashable, compute: Callable[[], T]) -> T:
    """`key` names the question, audience included. The value is shared between requests, so leave it unchanged."""
    slot = _slots(settings.VISEARCH_HOME, Revision.current())(key)
    if not slot:
        slot.append(compute())
    return cast(T, slot[0])


@lru_cache(maxsize=1)
def _slots(_home: Path, _revision: int) -> Callable[[Hashable], list[Any]]:
    return lru_cache(maxsize=MOST_KEPT)(lambda _key: [])


def photo_totals(*, public_only: bool) -> dict[str, int]:
    photos = Photo.objects.visible(public_only)
    return remembered(("totals", public_only), lambda: photos.aggregate(photos=Count("*"), placed=Count("latitude")))


def photos_by_source() -> dict[int, int]:
    return remembered(
        "sources", lambda: {source.pk: source.photo_count for source in Source.objects.with_photo_counts()}
    )
