"""The collection's sizes, and other answers that are kept until it changes."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from django.conf import settings

from search.engine.roster import Among, Columns, Follower, as_columns, current_roster, photos_among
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


def photo_totals(*, public_only: bool) -> dict[str, int]:
    def count() -> dict[str, int]:
        roster = current_roster()
        shown = roster.public if public_only else np.ones(len(roster.ids), np.bool_)
        placed = shown & ~np.isnan(roster.latitudes)
        return {"photos": int(np.count_nonzero(shown)), "placed": int(np.count_nonzero(placed))}

    return remembered(("totals", public_only), count)


def photos_by_source() -> dict[int, int]:
    """A source with no photos is left out."""

    def count() -> dict[int, int]:
        counts = np.bincount(_holders.current()[1][1])
        return {int(pk): int(counts[pk]) for pk in np.flatnonzero(counts)}

    return remembered("by source", count)


def _read_holders(ids: Among) -> Columns:
    pairs = photos_among(ids).filter(files__isnull=False).order_by("pk").values_list("pk", "files__source").distinct()
    return as_columns(pairs.iterator(), "i8,i8")


_holders = Follower(_read_holders)
