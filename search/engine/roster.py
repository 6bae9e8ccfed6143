"""A few numbers for every photo, as arrays that each process keeps up to date by reading only what has changed."""

import threading
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import QuerySet
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from search.common.chunks import id_list
from search.common.storage import draft_of
from search.models import Photo, Revision
from search.models.revision import changed_since

Columns = tuple[NDArray[Any], ...]  # the first holds photo ids, ascending
Among = tuple[int, ...] | None  # ids of photos; None stands for all
SAVED_FROM = 2000  # photos; fewer are read from the database about as quickly
_SAVED = "roster.npz"


class Follower:
    """Keeps what `read` gives for all photos. The arrays are shared and never changed, only replaced."""

    def __init__(
        self,
        read: Callable[[Among], Columns],
        start: Callable[[], tuple[int, Columns] | None] = lambda: None,
        *,
        repacked: bool = False,
    ) -> None:
        """`start` may give them as they were at an earlier revision. `repacked` is as for `changed_since`."""
        self._read, self._start, self._repacked, self._lock = read, start, repacked, threading.Lock()
        self._home: Path | None = None
        self._known: tuple[int, Columns] | None = None

    def current(self) -> tuple[int, Columns]:
        """With a revision that they are at least as new as."""
        with self._lock:
            now = Revision.current()  # before the photos, so that a change made meanwhile is read again
            known = self._known if self._home == settings.VISEARCH_HOME else None
            if known is None or known[0] != now:
                columns = self._caught_up(known) or self._caught_up(self._start()) or self._read(None)
                known = now, columns
                self._home, self._known = settings.VISEARCH_HOME, known
            return known

    def _caught_up(self, known: tuple[int, Columns] | None) -> Columns | None:
        if known is None or (changed := changed_since(known[0], repacked=self._repacked)) is None:
            return None
        if not changed:
            return known[1]
        ids = tuple(sorted(changed))
        return _spliced(known[1], self._read(ids), ids)


def photos_among(ids: Among) -> QuerySet[Photo]:
    return Photo.objects.all() if ids is None else Photo.objects.filter(pk__in=id_list(ids))


def as_columns(rows: Iterable[tuple[Any, ...]], kinds: str) -> Columns:
    """`kinds` is a NumPy type for each column, with commas between. None becomes NaN."""
    table = np.fromiter(rows, np.dtype(kinds))
    return tuple(np.ascontiguousarray(table[name]) for name in table.dtype.names or ())


def _spliced(old: Columns, new: Columns, changed: tuple[int, ...]) -> Columns:
    """`old` with the rows of the changed photos replaced by `new`."""
    starts, ends = [0, *old[0].searchsorted(changed, "right")], [*old[0].searchsorted(changed), len(old[0])]
    cuts = [0, *new[0].searchsorted(changed, "right"), len(new[0])]
    spans = [(slice(starts[k], ends[k]), slice(cuts[k], cuts[k + 1])) for k in range(len(starts))]
    return tuple(
        np.concatenate([piece for kept, fresh in spans for piece in (before[kept], after[fresh])])
        for before, after in zip(old, new, strict=True)
    )


@dataclass(frozen=True, eq=False)
class Roster:
    ids: NDArray[np.int64]  # (N,) ascending
    latitudes: NDArray[np.float64]  # NaN for none
    longitudes: NDArray[np.float64]
    public: NDArray[np.bool_]
    segments: NDArray[np.uint64]  # the `segment_key` of the part of the index that holds each

    def rows_of(self, photo_ids: Iterable[int]) -> NDArray[np.int64]:
        """In order of id. A photo that has gone is left out."""
        wanted = np.array(sorted(photo_ids), np.int64)
        rows = self.ids.searchsorted(wanted)
        return rows[self.ids.searchsorted(wanted, "right") > rows]


def current_roster() -> Roster:
    return Roster(*_follower.current()[1])


def segment_key(name: str | None) -> int:
    return xxh3_64_intdigest(name.encode()) if name else 0


def save_roster() -> None:
    """Lets a process that has just started catch up from here, instead of reading every photo."""
    revision, columns = _follower.current()
    if len(columns[0]) < SAVED_FROM:
        _saved_path().unlink(missing_ok=True)
    elif _saved(columns=0) != (revision, ()):
        with draft_of(_saved_path()) as draft, draft.open("wb") as file:
            np.savez(file, np.array(revision), *columns)


def _saved_path() -> Path:
    return Path(settings.VISEARCH_HOME, _SAVED)


def _saved(columns: int = len(Roster.__dataclass_fields__)) -> tuple[int, Columns] | None:
    """None if it is missing or damaged, which the archive's checksums show."""
    damage = suppress(OSError, ValueError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile)
    with damage, _saved_path().open("rb") as file, np.load(file) as arrays:
        return int(arrays["arr_0"]), tuple(arrays[f"arr_{k + 1}"] for k in range(columns))
    return None


def _read(ids: Among) -> Columns:
    rows = photos_among(ids).order_by("pk").values_list("pk", "latitude", "longitude", "public", "entry__segment")
    return as_columns(((*row[:-1], segment_key(row[-1])) for row in rows.iterator()), "i8,f8,f8,?,u8")


_follower = Follower(_read, _saved, repacked=True)
