"""What the world model adds to an answer that is not located. It can never make it so."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from geo.guess.guessing import Rival, guess_from, is_ready
from geo.guess.titles import Suggestion, suggest_places
from geo.locate.answer import Answer, Location, Status
from geo.locate.estimate import Estimate
from geo.locate.verdict import in_order
from search.common.geometry import Area, distance_m
from search.common.timing import stage
from search.engine.meanings import photo_meaning
from search.engine.searching import Found, Ranked
from search.vision.parameters import CONFIDENCE, VOTING

AGREEMENT = 2  # how much more it counts when the titles and the matches name one place
LOOKS_ALONE = 0.1  # what is left of a look-alike's odds when its titles do not fit at all
TITLED_RADIUS_M = 150
PHOTOS_SHOWN = 4


def guess(
    pixels: NDArray[np.uint8],
    found: Found,
    places: list[Estimate],
    answer_with: Callable[[Found, list[Estimate]], Answer],
    *,
    public_only: bool,
    hint: Area | None,
    exclude: int | None,
) -> Answer:
    """The collection's titles may change the places before the answer is built, and the atlas then adds its guesses."""
    if not is_ready():
        return answer_with(found, places)
    with stage("guess"):
        meaning = photo_meaning(pixels)
        if meaning is not None and found.hits:
            matched = [place.location.position for place in places]
            if suggestions := suggest_places(meaning, matched, public_only=public_only, hint=hint, exclude=exclude):
                places = _with_titles(places, suggestions)
                found = _with_titled_photos(found, places[0], suggestions)
    answer = answer_with(found, places)
    if meaning is None:
        return answer
    rival = Rival(places[0].location.position, places[0].location.confidence) if places else None
    with stage("guess"):
        guessed = guess_from(meaning[None], [hint] if hint else [], rival, public_only=public_only, exclude=exclude)
    best = answer.best_guess if answer.location else guessed.best_point or answer.best_guess
    return replace(answer, guesses=guessed.guesses, candidates=guessed.candidates, heat=guessed.heat, best_guess=best)


def _with_titles(places: list[Estimate], suggestions: list[Suggestion]) -> list[Estimate]:
    """The places that the matches give and those that the titles suggest, weighed together."""
    places = list(places)
    titled: dict[int, float] = defaultdict(float)
    for position, odds, _ in suggestions:
        if not any(_is_at(place, position) for place in places):
            location = Location(**position._asdict(), radius_m=TITLED_RADIUS_M, confidence=0)
            places.append(Estimate(location=location, terms=None, verified=False))
        titled[next(at for at, place in enumerate(places) if _is_at(place, position))] += odds
    matched = np.array([place.location.confidence / (1 - place.location.confidence) for place in places])
    said = np.array([titled.get(at, 0) for at in range(len(places))])
    added = said * (1 + AGREEMENT * matched)
    matched *= [LOOKS_ALONE if at in titled and not place.verified else 1 for at, place in enumerate(places)]
    # The matches' confidences already allow for one another, so only what the titles add counts against a place.
    confidences = np.minimum((matched + added) / (1 + matched + added.sum()), CONFIDENCE.most_for_guess)
    weighed = []
    for at in np.argsort(-(matched + added), kind="stable").tolist():
        location = replace(places[at].location, confidence=round(float(confidences[at]), 3))
        weighed.append(replace(places[at], location=location, titled=at in titled))
    return in_order(weighed)


def _with_titled_photos(found: Found, place: Estimate, suggestions: list[Suggestion]) -> Found:
    """The photos whose titles spoke for the place lead the look-alikes, so that they are shown and can name it."""
    if place.status == Status.UNKNOWN:
        return found
    ids = [pk for each in suggestions if _is_at(place, each.position) for pk in each.photo_ids]
    verified = [each for each in found.ranking if each.verified]
    known = {each.photo_id: each for each in found.ranking}
    ids = [pk for pk in known if pk in ids] + [pk for pk in ids if pk not in known]
    leading = [pk for pk in ids if pk not in known or not known[pk].verified][:PHOTOS_SHOWN]
    rest = [each for each in found.ranking if not each.verified and each.photo_id not in leading]
    score = max((each.score for each in found.ranking if not each.verified), default=0)
    ranked = [Ranked(photo_id=pk, score=score, inliers=0, odds=-np.inf, verified=False, via=None) for pk in leading]
    return replace(found, ranking=verified + ranked + rest)


def _is_at(place: Estimate, position: tuple[float, float]) -> bool:
    return bool(distance_m(place.location.position, position) < VOTING.other_place_m)
