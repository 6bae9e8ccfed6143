"""Guesses for a photo, or for several that were taken together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from geo.guess.belief import AROUND_TOWN_M, Belief, Circles, believe, best_row, circles, nearness
from geo.guess.chart import Chart, current_chart
from geo.guess.guesses import AROUND, SURE, WORTH_SAYING, Guess
from geo.guess.learning import Kind, Row
from geo.guess.likeness import likeness_odds
from geo.guess.scoring import Fitted, confidence_terms, fitted, place_odds, prior_odds
from geo.models import AtlasPlace
from search.common.geometry import Area, Position, to_unit_vectors
from search.engine.meanings import Meanings, current_world_model, model_state
from search.models import TextMeaning

MOST_GUESSES, MOST_OF_A_KIND = 5, 2
MOST_CANDIDATES = 12
MOST_CONFIDENCE = 0.97  # a replica, or a picture on a wall, looks like the real thing
RIVAL_WORTH = 4  # it is right to the street, if it is right
HEAT_CELL_DEGREES = 0.1
MOST_HEAT_POINTS = 200


@dataclass(frozen=True, kw_only=True)
class Guessed:
    guesses: list[Guess] = field(default_factory=list)  # the headline first
    candidates: list[Guess] = field(default_factory=list)  # the likeliest sights, each with its own probability
    heat: list[list[float]] = field(default_factory=list)  # latitude, longitude and probability
    best_point: Position | None = None


class Rival(NamedTuple):
    """The collection's best guess."""

    position: Position
    confidence: float


def is_ready() -> bool:
    return TextMeaning.objects.filter(model=current_world_model().name).exists() and model_state().ready


def guess_from(
    meanings: Meanings,
    within: Sequence[Area] = (),
    rival: Rival | None = None,
    *,
    public_only: bool = True,
    exclude: int | None = None,
) -> Guessed:
    """From (N, D) meanings. It is empty if the atlas has no place `within` the areas, or none has been learnt.

    The photos that checks have fetched have their say, but for private ones if `public_only`, and the one to `exclude`.
    """
    if not len(meanings) or (chart := current_chart()) is None:
        return Guessed()
    model = current_world_model().name
    odds = place_odds(chart, model, meanings) + likeness_odds(chart, meanings, public_only=public_only, exclude=exclude)
    belief = believe(chart, odds, within, prior_odds(chart, model))
    if not len(belief.rows):
        return Guessed()
    best = chart.rows[best_row(chart, belief)]
    point = Position(best.latitude, best.longitude)
    if rival:
        theirs, ours = nearness(chart, belief, to_unit_vectors([rival.position, point]))
        point = rival.position if rival.confidence * RIVAL_WORTH + theirs >= ours else point
    # To name an area that holds the whole hint would only repeat it.
    widest_m = min(area.radius_m for area in within) if len(within) == 1 else np.inf
    return Guessed(
        guesses=chosen_guesses(chart, circles(chart, belief), fitted(model), widest_m),
        candidates=_candidates(chart, belief, odds),
        heat=_heat(chart, belief),
        best_point=point,
    )


def chosen_guesses(chart: Chart, found: Circles, numbers: Fitted, widest_m: float = np.inf) -> list[Guess]:
    confidences = expit(confidence_terms(found.shares, found.radii_m) @ numbers.calibration)
    guesses = [
        _guess(chart.rows[row], float(radius_m), min(float(confidence), MOST_CONFIDENCE))
        for row, radius_m, confidence in zip(found.rows, found.radii_m, confidences, strict=True)
        if radius_m < widest_m or chart.rows[row].kind == Kind.SIGHT
    ]
    return _chosen(guesses)


def _chosen(guesses: list[Guess]) -> list[Guess]:
    """The finest that is sure enough, and then the likeliest of those that are finer still."""
    guesses = sorted(guesses, key=lambda guess: -guess.confidence)
    sure = [guess for guess in guesses if guess.confidence >= SURE]
    sure = sure or [guess for guess in guesses if guess.confidence >= WORTH_SAYING]
    chosen = sorted(sure, key=lambda guess: guess.radius_m)[:1]
    listed: Counter[str] = Counter()
    for guess in guesses:
        is_finer = not sure or guess.radius_m < chosen[0].radius_m or guess.kind == Kind.SIGHT
        if is_finer and guess not in chosen and not guess.name.startswith(AROUND):
            listed[guess.kind] += 1
            chosen += [guess] if listed[guess.kind] <= MOST_OF_A_KIND else []
    return chosen[:MOST_GUESSES]


def _candidates(chart: Chart, belief: Belief, odds: NDArray[np.float32]) -> list[Guess]:
    sights = np.flatnonzero((chart.kinds == 0) & belief.inside)
    likeliest = sights[np.argsort(-odds[sights])[:MOST_CANDIDATES]]
    shares = dict(zip(belief.rows.tolist(), belief.shares.tolist(), strict=True))
    return [_guess(chart.rows[row], chart.rows[row].radius_m, shares.get(row, 0)) for row in likeliest.tolist()]


def _heat(chart: Chart, belief: Belief) -> list[list[float]]:
    """Neighbours are gathered at the likeliest of them."""
    cells: dict[tuple[float, float], list[float]] = {}
    for at, share in zip(belief.rows.tolist(), belief.shares.tolist(), strict=True):
        row = chart.rows[at]
        cell = row.latitude // HEAT_CELL_DEGREES, row.longitude // HEAT_CELL_DEGREES
        cells.setdefault(cell, [row.latitude, row.longitude, 0])[2] += share
    hottest = sorted(cells.values(), key=lambda point: -point[2])[:MOST_HEAT_POINTS]
    return [[round(number, 4) for number in point] for point in hottest]


def _guess(row: Row, radius_m: float, confidence: float) -> Guess:
    place = AtlasPlace(name=row.name, town=row.town, country=row.country, article=row.article)
    around = row.kind == Kind.TOWN and radius_m in AROUND_TOWN_M
    return Guess(
        name=AROUND + place.label if around else place.label,
        kind=Kind.REGION.value if around else row.kind,
        latitude=row.latitude,
        longitude=row.longitude,
        radius_m=radius_m,
        confidence=round(confidence, 3),
        wikipedia=place.wikipedia_url,
        place_id=row.id,
    )
