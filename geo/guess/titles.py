"""Which of the collection's places a photo looks like, going by their titles. This joins a nave to its cathedral."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geo.guess.belief import is_near
from geo.guess.chart import Chart, current_chart
from geo.guess.scoring import fitted
from geo.guess.titled_places import read_places, titled_places
from search.common.geometry import Area, Position, distance_m, to_unit_vectors
from search.engine.meanings import Meanings, current_world_model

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
            others = read_places(model, public_only, {exclude: [pk for pk in members if pk != exclude]})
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
