"""The learnt part of the atlas as arrays, loaded once in each process for each change to it."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from django.conf import settings
from numpy.typing import NDArray

from geo.guess.learning import Kind, Row, atlas_rows
from geo.models import AtlasPlace
from search.common.geometry import to_unit_vectors
from search.engine.meanings import Meanings, current_world_model, unpacked
from search.models import TextMeaning

KINDS = (Kind.SIGHT, Kind.TOWN, Kind.REGION, Kind.COUNTRY)


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    rows: list[Row]  # P of them
    meanings: Meanings  # (P, D)
    points: NDArray[np.float64]  # (P, 3) unit vectors
    radii_m: NDArray[np.float64]  # (P,)
    kinds: NDArray[np.intp]  # (P,) indexes of KINDS
    within: NDArray[np.intp]  # (P, 4): the row of each kind that a place is or lies in, or -1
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
    index = {_keys(row)[KINDS.index(row.kind)]: at for at, row in reversed(list(enumerate(rows)))}
    sights = [row for row in atlas if row.kind == Kind.SIGHT]
    holders = np.array([[index.get(key, len(rows)) for key in _keys(row)] for row in sights], np.intp).ravel()
    held = np.bincount(holders, np.repeat([row.renown for row in sights], len(KINDS)), len(rows) + 1)[:-1]
    kinds = np.array([KINDS.index(row.kind) for row in rows])
    within = np.array([[index.get(key, -1) for key in _keys(row)] for row in rows])
    within[np.arange(len(rows)), kinds] = np.arange(len(rows))  # a region may have two towns of one name
    return Chart(
        rows=rows,
        meanings=unpacked(vectors[row.text] for row in rows),
        points=to_unit_vectors([(row.latitude, row.longitude) for row in rows]),
        radii_m=np.array([row.radius_m for row in rows]),
        kinds=kinds,
        within=within,
        counts=np.column_stack([[(row.renown, row.population) for row in rows], held]).astype(np.float32),
    )


def _keys(row: Row) -> tuple[object, ...]:
    """What names it, its town, its region and its country, in the order of KINDS."""
    sight = row.id if row.kind == Kind.SIGHT else None
    return sight, (row.town, row.region, row.country), (row.region, row.country), (row.country,)
