"""Which of the collection's places a photo looks like, going by their titles. This joins a nave to its cathedral."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db.models import F, QuerySet
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from geo.guess.belief import is_near
from geo.guess.chart import Chart, current_chart
from geo.guess.scoring import fitted
from geo.models import CommonsArea
from search.common.chunks import id_list, in_chunks
from search.common.geometry import Area, Position, distance_m, most_central, to_unit_vectors
from search.engine.meanings import Meanings, current_world_model, unpacked
from search.engine.roster import Columns, Follower, as_columns
from search.models import Photo, PhotoMeaning
from search.vision.features.siglip import unit

CELL_DEGREES = 0.001  # photos within about 100 m are one place
MOST_PLACES = 20_000  # the most photographed
MOST_TITLES = 20  # of each
MOST_SUGGESTED = 5
SAME_PLACE_M = 100

# A logistic model, from benchmarks/fit_titles.py.
CONSTANT, TITLE_WEIGHT, RIVAL_WEIGHT = -2.45, 74, -48
FITTED_PLACES = 33  # among more, one is likelier to fit by chance
TYPICAL_SHARE = 0.5
RIVAL_AWAY_M = 2000
LEAST_RIVAL = 0.08  # for an atlas with few sights

_grouping = Lock()


class Suggestion(NamedTuple):
    position: Position
    odds: float  # against the photo being of none of the places
    photo_ids: list[int]


class _Place(NamedTuple):
    photo_ids: list[int]
    position: tuple[float, float]
    meaning: Meanings


class Places:
    """N of them, each under a digest of what it was made from."""

    def __init__(self, by_digest: dict[int, _Place]) -> None:
        self.members = [place.photo_ids for place in by_digest.values()]
        self.positions = np.array([place.position for place in by_digest.values()])  # (N, 2)
        self.meanings = np.array([place.meaning for place in by_digest.values()])  # (N, D)
        self.by_digest = {
            digest: place._replace(meaning=row)  # so that each is held once
            for (digest, place), row in zip(by_digest.items(), self.meanings, strict=True)
        }


@dataclass
class _Known:
    digest: int = 0  # of every title
    places: Places = field(default_factory=lambda: Places({}))


def suggest_places(
    meaning: Meanings,
    also: Sequence[Position] = (),
    *,
    public_only: bool,
    hint: Area | None = None,
    exclude: int | None = None,
) -> list[Suggestion]:
    """The likeliest first, then any that are `also` asked about. A fitting sight elsewhere counts against each."""
    model = current_world_model().name
    places = titled_places(model, public_only=public_only)
    if not places.members or (chart := current_chart()) is None:
        return []
    photo = meaning - TYPICAL_SHARE * fitted(model).typical
    fits, sights_fits = places.meanings @ photo, chart.meanings @ photo
    for at, members in enumerate(places.members if exclude else []):
        if exclude and exclude in members:
            others = _read_places(model, public_only, {exclude: [pk for pk in members if pk != exclude]})
            fits[at] = others[exclude].meaning @ photo if others else -np.inf
    if hint:
        fits[distance_m(hint.centre, places.positions) > hint.radius_m] = -np.inf
    suggestions = []
    chosen = np.argsort(-fits)[:MOST_SUGGESTED].tolist()
    for asked in also:
        away_m = distance_m(asked, places.positions)
        chosen += [int(away_m.argmin())] if away_m.min() <= SAME_PLACE_M else []
    for at in [at for at in dict.fromkeys(chosen) if np.isfinite(fits[at])]:
        position = Position(*places.positions[at].tolist())
        logit = CONSTANT + TITLE_WEIGHT * fits[at] + RIVAL_WEIGHT * rival_fit(chart, sights_fits, position)
        odds = float(np.exp(logit)) * min(FITTED_PLACES / len(fits), 1)
        ids = [pk for pk in places.members[at] if pk != exclude]
        suggestions.append(Suggestion(position, odds, ids))
    return suggestions


def rival_fit(chart: Chart, fits: Meanings, position: Position) -> float:
    elsewhere = ~is_near(chart.points @ to_unit_vectors(position), RIVAL_AWAY_M) & (chart.kinds == 0)
    return float(fits[elsewhere].max(initial=LEAST_RIVAL))


def titled_places(model: str, *, public_only: bool) -> Places:
    """After a change, only the places whose titles differ are read again."""
    with _grouping:
        known = _known(settings.VISEARCH_HOME, model, public_only)
        ids, public, cells, digests = _follower(model).current()[1]
        if public_only and not public.all():
            ids, cells, digests = ids[public], cells[public], digests[public]
        if (digest := int(digests.sum())) != known.digest:
            groups, before = {int(digests[rows].sum()): ids[rows] for rows in _busiest(cells)}, known.places.by_digest
            new = {key: members.tolist() for key, members in groups.items() if key not in before}
            found = before | _read_places(model, public_only, new)
            known.digest, known.places = digest, Places({key: found[key] for key in groups if key in found})
        return known.places


def _busiest(cells: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The first rows of each of the commonest cells."""
    rows = np.argsort(cells, kind="stable")
    _, starts, sizes = np.unique(cells[rows], return_index=True, return_counts=True)
    chosen = np.lexsort((rows[starts], -sizes))[:MOST_PLACES]
    return [rows[starts[k] : starts[k] + min(sizes[k], MOST_TITLES)] for k in chosen]


def _read_places(model: str, public_only: bool, groups: dict[int, list[int]]) -> dict[int, _Place]:
    """A group whose photos have all gone meanwhile is left out."""
    places = {}
    for keys in in_chunks(groups):
        photos = Photo.objects.visible(public_only).filter(pk__in=id_list(pk for key in keys for pk in groups[key]))
        read = _titled(model, photos).values_list("pk", "photo__latitude", "photo__longitude", "title_vector")
        rows = {row[0]: row for row in read}
        for key in keys:
            if members := [rows[pk] for pk in groups[key] if pk in rows]:
                positions, vectors = [row[1:3] for row in members], unpacked(row[3] for row in members)
                ids = [row[0] for row in members]
                places[key] = _Place(ids, positions[most_central(positions)], unit(vectors.sum(axis=0)))
    return places


def _titled(model: str, photos: QuerySet[Photo]) -> QuerySet[Any]:
    # A check's photos were fetched because their sight's name fitted, so their titles would only echo the guess.
    photos = photos.filter(latitude__isnull=False).exclude(files__source__commons_area__bounds=CommonsArea.OF_CHECKS)
    return PhotoMeaning.objects.filter(model=model, title=F("photo__title"), photo__in=photos).exclude(title_vector=b"")


def _read_titles(model: str, photos: QuerySet[Photo]) -> Columns:
    """Each one's id, whether it is public, its cell, and a digest of what it gives to its place."""
    read = _titled(model, photos).order_by("pk")
    rows = read.values_list("pk", "photo__public", "photo__latitude", "photo__longitude", "title").iterator()
    return as_columns(
        (
            (pk, public, _cell(north, east), xxh3_64_intdigest(repr((pk, north, east, title)).encode()))
            for pk, public, north, east, title in rows
        ),
        "i8,?,i8,u8",
    )


def _cell(latitude: float, longitude: float) -> int:
    return round(latitude / CELL_DEGREES) * 2**32 + round(longitude / CELL_DEGREES)


@lru_cache(maxsize=1)
def _follower(model: str) -> Follower:
    return Follower(partial(_read_titles, model))


@lru_cache(maxsize=2)
def _known(_home: object, _model: str, _public_only: bool) -> _Known:
    return _Known()
