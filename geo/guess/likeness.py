"""What the photos that checks have fetched of a sight say for or against it, even where none of them matches."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from geo.guess.chart import Chart
from geo.guess.scoring import Floats, fitted
from geo.models import CommonsArea, CommonsFile
from search.engine.meanings import Meanings, current_world_model, unpacked
from search.models import Photo, PhotoFile, Revision
from search.vision.features.siglip import unit

# From benchmarks/fit_likeness.py. A wrong candidate has photos too, and they tend to look right.
CONSTANT, LIKENESS_WEIGHT = -6.1, 13.3
MOST_ODDS = 3  # as a logarithm, either way: only a match proves anything


class _Fetched(NamedTuple):
    photo_ids: NDArray[np.int64]  # (F,)
    rows: NDArray[np.intp]  # (F,): of the sight that each was fetched for
    looks: Meanings  # (F, D)


def likeness_odds(chart: Chart, meanings: Meanings, *, public_only: bool, exclude: int | None = None) -> Floats:
    """(P,) logarithms for (N, D) photos that were taken together. A place with no such photos has 0."""
    fetched = _load(chart, Revision.current(), public_only)
    kept = fetched.photo_ids != exclude
    pictured, members = np.unique(fetched.rows[kept], return_inverse=True)
    alike = (fetched.looks @ looks_of(meanings).mean(axis=0))[kept]
    odds = np.zeros(len(chart.rows), np.float32)
    odds[pictured] = evidence(np.bincount(members, alike) / np.bincount(members))
    return odds


def evidence(
    likeness: NDArray[np.float64], constant: float = CONSTANT, weight: float = LIKENESS_WEIGHT
) -> NDArray[np.float64]:
    return np.asarray(np.clip(constant + weight * likeness, -MOST_ODDS, MOST_ODDS))


def looks_of(meanings: Meanings) -> Meanings:
    """Less what all photos have in common."""
    return unit(meanings - fitted(current_world_model().name).typical)


@cached(LRUCache(2), lock=Lock())
def _load(chart: Chart, _revision: int, public_only: bool) -> _Fetched:
    imported = CommonsFile.objects.filter(state=CommonsFile.State.IMPORTED, sight__isnull=False)
    sights = {str(page_id): sight for page_id, sight in imported.values_list("page_id", "sight")}
    rows = {row.id: at for at, row in enumerate(chart.rows)} if sights else {}
    files = PhotoFile.objects.filter(
        source__commons_area__bounds=CommonsArea.OF_CHECKS,
        photo__in=Photo.objects.visible(public_only),
        photo__meaning__model=current_world_model().name,
    )
    photo_ids, places, vectors = [], [], []
    for photo_id, path, vector in files.values_list("photo", "path", "photo__meaning__vector"):
        if (sight := sights.get(path.parent.name)) in rows:  # each file's folder is named after its page
            photo_ids.append(photo_id)
            places.append(rows[sight])
            vectors.append(vector)
    return _Fetched(np.array(photo_ids, np.int64), np.array(places, np.intp), looks_of(unpacked(vectors)))
