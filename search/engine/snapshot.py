"""The index as it stands, brought up to date in each process after a change to the collection."""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike, NDArray

from search.engine.describing import RecentDescriptions
from search.engine.parts import read_part
from search.engine.roster import current_roster, segment_key
from search.models import IndexPart, Photo, Revision
from search.vision.indexing.segment import Codebook, Segment
from search.vision.ranking.catalogue import Catalogue
from search.vision.ranking.confusers import PhotoConfusers

_CONTENTS: dict[str, type] = {
    IndexPart.Kind.CODEBOOK: Codebook,
    IndexPart.Kind.CONFUSERS: PhotoConfusers,
    IndexPart.Kind.SEGMENT: Segment,
}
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
        latitudes = set(positions[rows, 0][~np.isnan(positions[rows, 0])].tolist())
        level = self.rows_of(list(Photo.objects.filter(latitude__in=latitudes).values_list("pk", flat=True)))
        level = np.union1d(level[level >= 0], rows)  # one of `rows` may have been moved just now
        near = positions[level[self.visible(public_only)[level]]]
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
    with _loading:
        revision, altered = Revision.objects.values_list("number", "altered").first() or (0, 0)
        return _load(settings.VISEARCH_HOME, revision, altered)


@lru_cache(maxsize=1)
def _load(home: Path, _revision: int, altered: int) -> Snapshot | None:
    # Searching takes no lock, so if parts were swapped in mid-read it reads again.
    while True:
        parts = list(IndexPart.objects.order_by("name"))
        try:
            snapshot = _read(parts, _open_parts(home), _recent(home, altered))
        except FileNotFoundError:
            if parts == list(IndexPart.objects.order_by("name")):
                raise
        else:
            if IndexPart.objects.filter(pk__in=[part.pk for part in parts]).count() == len(parts):
                return snapshot


@lru_cache(maxsize=1)
def _open_parts(_home: Path) -> dict[IndexPart, Any]:
    return {}


@lru_cache(maxsize=1)
def _recent(_home: Path, _altered: int) -> RecentDescriptions:
    return RecentDescriptions()


def _read(parts: list[IndexPart], known: dict[IndexPart, Any], recent: RecentDescriptions) -> Snapshot | None:
    for part in known.keys() - set(parts):
        del known[part]
    segment_parts = [part for part in parts if part.kind == IndexPart.Kind.SEGMENT]
    if not segment_parts:
        return None
    for part in parts:
        if part not in known:
            known[part] = read_part(part, _CONTENTS[part.kind])
    by_kind = {part.kind: known[part] for part in parts}
    segments = [known[part] for part in segment_parts]
    positions, live, public = _rows(segment_parts, segments)
    catalogue = Catalogue(
        codebook=by_kind[IndexPart.Kind.CODEBOOK],
        segments=segments,
        confusers=by_kind[IndexPart.Kind.CONFUSERS],
        positions=positions,
        fetch=recent.load,
    )
    return Snapshot(catalogue, segment_parts, live=live, public=public)


def _rows(
    parts: list[IndexPart], segments: list[Segment]
) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
    """The position of each row, whether its segment still holds that photo, and whether it is public."""
    roster, ids = current_roster(), np.concatenate([segment.ids for segment in segments])
    positions, live = np.full((len(ids), 2), np.nan), np.zeros(len(ids), np.bool_)
    if not len(roster.ids):
        return positions, live, live
    at = np.minimum(roster.ids.searchsorted(ids), len(roster.ids) - 1)
    keys = np.array([segment_key(part.name) for part in parts], np.uint64)
    live = (roster.ids[at] == ids) & (roster.segments[at] == keys.repeat([len(each.ids) for each in segments]))
    np.copyto(positions[:, 0], roster.latitudes[at], where=live)
    np.copyto(positions[:, 1], roster.longitudes[at], where=live)
    return positions, live, live & roster.public[at]
