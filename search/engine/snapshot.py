"""The index as it stands, loaded once in each process for each change to the collection."""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike, NDArray

from search.engine.describing import load_descriptions
from search.engine.parts import read_part
from search.models import IndexEntry, IndexPart, Revision
from search.vision.catalogue import Catalogue
from search.vision.indexing.segment import Codebook, Segment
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

    def sharing(self, public_only: bool) -> NDArray[np.intp]:
        """(R,): how many visible photos have exactly this row's geotag."""
        return np.bincount(self._geotags[self.visible(public_only)], minlength=len(self.live))[self._geotags]

    def rows_of(self, photo_ids: ArrayLike) -> NDArray[np.intp]:
        """The row of each photo, or -1 if it is not searchable."""
        return self._row_by_id[np.minimum(np.asarray(photo_ids, np.intp), len(self._row_by_id) - 1)]

    @cached_property
    def _geotags(self) -> NDArray[np.intp]:
        return np.unique(self.catalogue.positions @ np.array([1, 1j]), return_inverse=True)[1]

    @cached_property
    def _row_by_id(self) -> NDArray[np.intp]:
        rows = np.full(self.catalogue.ids.max() + 2, -1, np.intp)
        rows[self.catalogue.ids[self.live]] = np.flatnonzero(self.live)
        return rows


def current_snapshot() -> Snapshot | None:
    """None while no photo is searchable."""
    revision = Revision.current()
    with _loading:
        return _load(settings.VISEARCH_HOME, revision)


@lru_cache(maxsize=1)
def _load(_home: Path, _revision: int) -> Snapshot | None:
    # Searching takes no lock, so if parts were swapped in mid-read it reads again.
    while True:
        parts = list(IndexPart.objects.order_by("name"))
        try:
            snapshot = _read(parts)
        except FileNotFoundError:
            if parts == list(IndexPart.objects.order_by("name")):
                raise
        else:
            if IndexPart.objects.filter(pk__in=[part.pk for part in parts]).count() == len(parts):
                return snapshot


def _read(parts: list[IndexPart]) -> Snapshot | None:
    segment_parts = [part for part in parts if part.kind == IndexPart.Kind.SEGMENT]
    if not segment_parts:
        return None
    by_kind = {part.kind: part for part in parts}
    segments = [read_part(part, Segment) for part in segment_parts]
    columns = "segment_id", "photo_id", "photo__latitude", "photo__longitude", "photo__public"
    entries = {row[:2]: row[2:] for row in IndexEntry.objects.values_list(*columns)}
    keys = [(part.name, i) for part, segment in zip(segment_parts, segments, strict=True) for i in segment.ids.tolist()]
    table = np.array([entries.get(key, (None, None, None)) for key in keys], np.float64)
    catalogue = Catalogue(
        codebook=read_part(by_kind[IndexPart.Kind.CODEBOOK], Codebook),
        segments=segments,
        confusers=read_part(by_kind[IndexPart.Kind.CONFUSERS], PhotoConfusers),
        positions=table[:, :2],
        fetch=load_descriptions,
    )
    return Snapshot(catalogue, segment_parts, live=~np.isnan(table[:, 2]), public=table[:, 2] == 1)
