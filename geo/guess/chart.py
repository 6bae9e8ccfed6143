"""The learnt part of the atlas as arrays, loaded once in each process for each change to it."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from django.conf import settings
from numpy.typing import NDArray

from geo.guess.learning import KINDS, Row, atlas_rows
from geo.models import AtlasPlace
from search.common.geometry import to_unit_vectors
from search.engine.meanings import Meanings, current_world_model, unpacked
from search.models import TextMeaning


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    rows: list[Row]  # P of them
    meanings: Meanings  # (P, D)
    points: NDArray[np.float64]  # (P, 3) unit vectors
    radii_m: NDArray[np.float64]  # (P,)
    kinds: NDArray[np.intp]  # (P,) indexes of KINDS
    within: NDArray[np.intp]  # (P, 4): the row of each kind that a place is or lies in, or -1
    nearest_holders: NDArray[np.intp]  # (4, P): the same, but where one is missing the next larger, or else itself
    counts: NDArray[np.float32]  # (P, 3): its renown, its people, and the renown of the sights in it


def current_chart() -> Chart | None:
    """None until some place has been learnt."""
    model = current_world_model().name
    if (newest := TextMeaning.objects.order_by("pk").values_list("pk", "text").last()) is None:
        return None
    return _load(
        settings.VISEARCH_HOME, model, newest, AtlasPlace.objects.order_by("pk").values_list("pk", "key").last()
    )


@cached(LRUCache(1), lock=Lock())
def _load(_home: object, model: str, *_state: object) -> Chart | None:
    return chart_of(atlas_rows(), dict(TextMeaning.objects.filter(model=model).values_list("text", "vector")))


def chart_of(atlas: list[Row], vectors: dict[str, bytes | memoryview]) -> Chart | None:
    if not (rows := [row for row in atlas if row.text in vectors]):
        return None
    index = {row.key: at for at, row in reversed(list(enumerate(rows)))}
    kinds = np.array([KINDS.index(row.kind) for row in rows])
    within = np.array([[index.get(key, -1) for key in row.keys] for row in rows])
    within[np.arange(len(rows)), kinds] = np.arange(len(rows))  # a region may have two towns of one name
    holders = [np.arange(len(rows))]
    for level in within.T[::-1]:
        holders.insert(0, np.where(level >= 0, level, holders[0]))
    return Chart(
        rows=rows,
        meanings=unpacked(vectors[row.text] for row in rows),
        points=to_unit_vectors([(row.latitude, row.longitude) for row in rows]),
        radii_m=np.array([row.radius_m for row in rows]),
        kinds=kinds,
        within=within,
        nearest_holders=np.array(holders[:-1]),
        counts=np.array([(row.renown, row.population, row.sights_renown) for row in rows], np.float32),
    )
