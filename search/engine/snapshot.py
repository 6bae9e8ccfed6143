"""The index as it stands, brought up to date in each process after a change to the collection."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike, NDArray

from search.engine.describing import RecentDescriptions
from search.engine.parts import read_part
from search.engine.roster import Columns, current_roster, segment_key
from search.models import IndexPart, Photo, Revision
from search.vision.indexing.segment import Codebook, Segment
from search.vision.kernels import kernel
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
    row_by_id: NDArray[np.int32]  # -1 if that photo is not searchable, as the last is not

    def visible(self, public_only: bool, *, but: int | None = None) -> NDArray[np.bool_]:
        """(R,), leaving out the photo with the id `but`."""
        visible = self.public if public_only else self.live
        return visible if but is None else visible & ~self.mask_of([but])

    def mask_of(self, photo_ids: ArrayLike) -> NDArray[np.bool_]:
        mask, rows = np.zeros(len(self.live), np.bool_), self.rows_of(photo_ids)
        mask[rows[rows >= 0]] = True
        return mask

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
        at = np.minimum(np.asarray(photo_ids, np.intp), len(self.row_by_id) - 1)
        return self.row_by_id[at].astype(np.intp)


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
    positions, live, public, row_by_id = _rows(segment_parts, segments)
    catalogue = Catalogue(
        codebook=by_kind[IndexPart.Kind.CODEBOOK],
        segments=segments,
        confusers=by_kind[IndexPart.Kind.CONFUSERS],
        positions=positions,
        fetch=recent.load,
    )
    return Snapshot(catalogue, segment_parts, live=live, public=public, row_by_id=row_by_id)


def _rows(
    parts: list[IndexPart], segments: list[Segment]
) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], NDArray[np.int32]]:
    """Each row's position, whether its segment still holds that photo and whether it is public; and each id's row."""
    roster, rows, start = current_roster(), sum(len(segment.ids) for segment in segments), 0
    positions, live, public = np.empty((rows, 2)), np.zeros(rows, np.bool_), np.zeros(rows, np.bool_)
    row_by_id = np.full(roster.ids[-1] + 2 if len(roster.ids) else 1, -1, np.int32)
    known = roster.ids, roster.latitudes, roster.longitudes, roster.public, roster.segments
    for part, segment in zip(parts, segments, strict=True):
        _fill_rows(segment.ids, np.uint64(segment_key(part.name)), start, known, positions, live, public, row_by_id)
        start += len(segment.ids)
    return positions, live, public, row_by_id


@kernel
def _fill_rows(
    photo_ids: NDArray[np.int64],
    key: np.uint64,
    start: int,
    roster: Columns,
    positions: NDArray[np.float64],
    live: NDArray[np.bool_],
    public: NDArray[np.bool_],
    row_by_id: NDArray[np.int32],
) -> None:
    (ids, latitudes, longitudes, shown, keys), at = roster, 0
    for row, photo_id in enumerate(photo_ids, start):
        if at >= len(ids) or ids[at] != photo_id:  # most follow one another
            at = int(np.searchsorted(ids, photo_id))
        if at < len(ids) and ids[at] == photo_id and keys[at] == key:
            positions[row, 0], positions[row, 1] = latitudes[at], longitudes[at]
            live[row], public[row], row_by_id[photo_id] = True, shown[at], row
        else:
            positions[row] = np.nan
        at += 1
