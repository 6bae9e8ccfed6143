"""The index as it stands, loaded once in each process for each change to the collection."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike, NDArray

from search.engine.describing import RecentDescriptions
from search.engine.parts import read_part
from search.models import IndexPart, Revision
from search.vision.indexing.segment import Codebook, Segment
from search.vision.ranking.catalogue import Catalogue
from search.vision.ranking.confusers import PhotoConfusers

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Snapshot:
    catalogue: Catalogue
    segment_parts: list[IndexPart]
    live: NDArray[np.bool_]  # (R,): false for a photo that was removed, or described again since
    public: NDArray[np.bool_]  # (R,)

    def visible(self, public_only: bool) -> NDArray[np.bool_]:
        return self.public if public_only else self.live

    def sharing(self, rows: NDArray[np.intp], public_only: bool) -> NDArray[np.intp]:
        """How many visible photos have exactly the geotag of each of these rows."""
        positions = self.catalogue.positions
        near = positions[self.visible(public_only) & np.isin(positions[:, 0], positions[rows, 0])]
        geotags, counts = np.unique(near, axis=0, return_counts=True)
        return np.asarray((positions[rows, None] == geotags).all(axis=2) @ counts)

    def rows_of(self, photo_ids: ArrayLike) -> NDArray[np.intp]:
        """The row of each photo, or -1 if it is not searchable."""
        return self._row_by_id[np.minimum(np.asarray(photo_ids, np.intp), len(self._row_by_id) - 1)]

    @cached_property
    def _row_by_id(self) -> NDArray[np.intp]:
        rows = np.full(self.catalogue.ids.max() + 2, -1, np.intp)
        rows[self.catalogue.ids[self.live]] = np.flatnonzero(self.live)
        return rows


def current_snapshot() -> Snapshot | None:
    """The index as it is now, or None while no photo is searchable."""
    revision, altered = Revision.objects.values_list("number", "altered").first() or (0, 0)
    with _loading:
        return _load(settings.VISEARCH_HOME, revision, altered)


@lru_cache(maxsize=1)
def _load(home: Path, _revision: int, altered: int) -> Snapshot | None:
    # Searching takes no lock, so if parts were swapped in mid-read it reads again.
    while True:
        parts = list(IndexPart.objects.order_by("name"))
        try:
            snapshot = _read(parts, *_already_read(home, altered))
        except FileNotFoundError:
            if parts == list(IndexPart.objects.order_by("name")):
                raise
        else:
            if IndexPart.objects.filter(pk__in=[part.pk for part in parts]).count() == len(parts):
                return snapshot


@lru_cache(maxsize=1)
def _already_read(_home: Path, _altered: int) -> tuple[dict[IndexPart, Any], RecentDescriptions]:
    """While photos are only being added, what has been read stays true."""
    return {}, RecentDescriptions()


def _read(parts: list[IndexPart], known: dict[IndexPart, Any], recent: RecentDescriptions) -> Snapshot | None:
    for part in known.keys() - set(parts):
        del known[part]
    segment_parts = [part for part in parts if part.kind == IndexPart.Kind.SEGMENT]
    if not segment_parts:
        return None
    for part in parts:
        if part not in known:
            known[part] = _READERS[part.kind](part)
    by_kind = {part.kind: known[part] for part in parts}
    segments, tables = zip(*(known[part] for part in segment_parts), strict=True)
    table = np.concatenate(tables)
    catalogue = Catalogue(
        codebook=by_kind[IndexPart.Kind.CODEBOOK],
        segments=segments,
        confusers=by_kind[IndexPart.Kind.CONFUSERS],
        positions=table[:, :2],
        fetch=recent.load,
    )
    return Snapshot(catalogue, segment_parts, live=~np.isnan(table[:, 2]), public=table[:, 2] == 1)


def _read_segment(part: IndexPart) -> tuple[Segment, NDArray[np.float64]]:
    """With (R, 3) of latitude, longitude and whether public; all NaN for a photo that it no longer holds."""
    segment = read_part(part, Segment)
    rows = part.entries.values_list("photo_id", "photo__latitude", "photo__longitude", "photo__public")
    entries = {row[0]: row[1:] for row in rows}
    return segment, np.array([entries.get(photo_id, (None,) * 3) for photo_id in segment.ids.tolist()], np.float64)


_READERS: dict[str, Callable[[IndexPart], Any]] = {
    IndexPart.Kind.SEGMENT: _read_segment,
    IndexPart.Kind.CODEBOOK: partial(read_part, kind=Codebook),
    IndexPart.Kind.CONFUSERS: partial(read_part, kind=PhotoConfusers),
}
