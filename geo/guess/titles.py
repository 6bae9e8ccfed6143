"""Which of the collection's places a photo looks like, going by their titles. This joins a nave to its cathedral."""

from collections import defaultdict
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from django.conf import settings
from django.db.models import F
from numpy.typing import NDArray

from geo.guess.belief import is_near
from geo.guess.chart import Chart, current_chart
from geo.guess.scoring import fitted
from geo.models import CommonsArea
from search.common.geometry import Area, Position, distance_m, most_central, to_unit_vectors
from search.engine.meanings import Meanings, current_world_model, unpacked
from search.models import Photo, PhotoMeaning, Revision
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


class Suggestion(NamedTuple):
    position: Position
    odds: float  # against the photo being of none of the places
    photo_ids: list[int]


class _Titled(NamedTuple):
    photo_id: int
    latitude: float
    longitude: float
    vector: bytes | memoryview


class _Places(NamedTuple):
    members: list[list[_Titled]]  # of each of N places, without their vectors
    positions: NDArray[np.float64]  # (N, 2)
    meanings: Meanings  # (N, D)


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
    places = _load(settings.VISEARCH_HOME, model, Revision.current(), public_only)
    if not places.members or (chart := current_chart()) is None:
        return []
    photo = meaning - TYPICAL_SHARE * fitted(model).typical
    fits, sights_fits = places.meanings @ photo, chart.meanings @ photo
    for at, members in enumerate(places.members if exclude else []):
        if any(member.photo_id == exclude for member in members):
            others = _titled(model, public_only, [each.photo_id for each in members if each.photo_id != exclude])
            fits[at] = _meaning(others) @ photo if others else -np.inf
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
        ids = [member.photo_id for member in places.members[at] if member.photo_id != exclude]
        suggestions.append(Suggestion(position, odds, ids))
    return suggestions


def rival_fit(chart: Chart, fits: Meanings, position: Position) -> float:
    elsewhere = ~is_near(chart.points @ to_unit_vectors(position), RIVAL_AWAY_M) & (chart.kinds == 0)
    return float(fits[elsewhere].max(initial=LEAST_RIVAL))


def _titled(model: str, public_only: bool, only: Sequence[int] | None = None) -> list[_Titled]:
    photos = Photo.objects.visible(public_only).filter(latitude__isnull=False)
    # A check's photos were fetched because their sight's name fitted, so their titles would only echo the guess.
    photos = photos.exclude(files__source__commons_area__bounds=CommonsArea.OF_CHECKS)
    read = PhotoMeaning.objects.filter(model=model, title=F("photo__title"), photo__in=photos).exclude(title_vector=b"")
    rows = (read if only is None else read.filter(pk__in=only)).order_by("pk")
    return list(map(_Titled._make, rows.values_list("pk", "photo__latitude", "photo__longitude", "title_vector")))


def _meaning(members: list[_Titled]) -> Meanings:
    return unit(unpacked(member.vector for member in members).sum(axis=0))


@cached(LRUCache(2), lock=Lock())
def _load(_home: object, model: str, _revision: int, public_only: bool) -> _Places:
    cells = defaultdict(list)
    for each in _titled(model, public_only):
        cells[round(each.latitude / CELL_DEGREES), round(each.longitude / CELL_DEGREES)].append(each)
    groups = [members[:MOST_TITLES] for members in sorted(cells.values(), key=len, reverse=True)[:MOST_PLACES]]
    positions = [[(member.latitude, member.longitude) for member in members] for members in groups]
    return _Places(
        members=[[member._replace(vector=b"") for member in members] for members in groups],
        positions=np.array([each[most_central(each)] for each in positions]),
        meanings=np.array([_meaning(members) for members in groups]),
    )
