"""Finding photos by what they show, with the world model."""

from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from search.common.chunks import id_list, in_chunks
from search.engine.meanings import Meanings, current_world_model, is_wording, model_state, text_meanings
from search.models import PhotoMeaning, Revision
from search.models.revision import changed_since
from search.vision.features.siglip import unit
from search.vision.ranking.fits import fits

# Some photos fit any text. So a photo must fit the words better than it fits these, by this much.
NONSENSE = ("wtgmlquc", "aqaw fkaflmggf", "ykxxcq wdissykvr", "uvxtvno", "hegyrq", "smciiug xnfpva", "qoeco", "cpyboo")
LEAST_LEAD = 0.025

_reading = Lock()


@dataclass
class _Vectors:
    """Those that this process has read. A removed photo's stays, and is struck out with the private ones."""

    revision: int = -1
    ids: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    blocks: list[NDArray[np.int8]] = field(default_factory=list)


def photos_showing(text: str) -> list[int]:
    """Best first, private ones included. Whether a photo passes depends on no other photo."""
    if not model_state().ready or not is_wording(text):
        return []
    model = current_world_model().name
    ids, blocks = _vectors(model)
    leads = np.concatenate(
        [np.empty(0), *(fits(block, meaning_of(model, text) - _nonsense(model)) for block in blocks)]
    )
    passing = np.flatnonzero(leads >= LEAST_LEAD)
    return ids[passing[np.argsort(-leads[passing], kind="stable")]].tolist()  # type: ignore[no-any-return]


@lru_cache(maxsize=64)  # a page asks for its list and its map
def meaning_of(_model: str, text: str) -> Meanings:
    return np.asarray(text_meanings([text])[0])


@lru_cache(maxsize=1)
def _nonsense(_model: str) -> Meanings:
    return unit(text_meanings(NONSENSE).sum(axis=0))


@lru_cache(maxsize=1)
def _known(_home: object, _model: str) -> _Vectors:
    return _Vectors()


def _vectors(model: str) -> tuple[NDArray[np.int64], list[NDArray[np.int8]]]:
    """Each is read from the database once. The ids are those of the blocks' rows."""
    with _reading:
        known = _known(settings.VISEARCH_HOME, model)
        if known.revision != (now := Revision.current()):
            stored, changed = PhotoMeaning.objects.filter(model=model), changed_since(known.revision)
            ids = np.fromiter(stored.values_list("pk", flat=True) if changed is None else changed, np.int64)
            for chunk in in_chunks(ids[~np.isin(ids, known.ids)].tolist(), 10_000):
                if rows := dict(stored.filter(pk__in=id_list(chunk)).values_list("pk", "vector")):
                    known.blocks.append(np.frombuffer(b"".join(rows.values()), np.int8).reshape(len(rows), -1))
                    known.ids = np.append(known.ids, list(rows))
            known.revision = now
        return known.ids, list(known.blocks)
