"""Keeps what would take a pass over the whole collection, until the collection changes."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from django.conf import settings

from search.models import Revision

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
