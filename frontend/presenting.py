"""How the pages arrange an answer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from geo.guess.guesses import WORTH_SAYING, headline
from geo.locate.answer import TURNS, Answer, Reason, Role, Similar, Status
from geo.locate.serializers import AnswerSerializer

Json = dict[str, Any]

GROUPS = {
    "matches": ("Matching photos", "They match yours point by point."),
    "wrong-geotag": ("Wrongly geotagged", "Tagged far from the rest."),
    "no-position": ("No position", "A match with no geotag."),
    "similar-of-similar": ("Similar of similar", "Reached through a match."),
    "lookalikes": ("Look-alikes", "The nearest in appearance. None is a sure match."),
}
ROLE_LABELS = {
    Role.SUPPORTS: "Matching photo",
    Role.WRONG_GEOTAG: "Wrongly geotagged",
    Role.LOOKALIKE: "Look-alike",
}
# A name at the top of the page would read as the place.
UNSURE_HEADLINES = {
    Reason.SEVERAL_PLACES: "This could be one of several places",
    Reason.PLACE_IN_DOUBT: "We can’t be sure where this is",
}
# Where the collection has something of its own to say, that comes before a guess.
REASONS_TO_GUESS = (Reason.EMPTY_COLLECTION, Reason.NOTHING_IN_HINT, Reason.TOO_LITTLE_DETAIL, Reason.NO_MATCH)
DETAIL_SHARE = 0.1  # of a photo; a match in less of it would be lost in a thumbnail
CARD_SHAPE = 3 / 2
CROP_MARGIN = 1.3


class PhotoGroup(NamedTuple):
    key: str
    title: str
    note: str
    photos: list[Json]


def answer_context(answer: Answer, *, public_only: bool, adding: bool = False, can_narrow: bool = True) -> Json:
    """Templates and scripts get the answer as the API gives it, with its links. `adding` if photos are on their way."""
    shown = AnswerSerializer(answer, context={"public_only": public_only, "can_narrow": can_narrow}).data
    waiting = adding and answer.reason == Reason.EMPTY_COLLECTION and not _guess(answer)
    members: dict[str, list[Json]] = {key: [] for key in GROUPS}
    for similar, card in zip(answer.similar, shown["similar"], strict=True):
        members[_group_of(similar)].append(card | {"crop": _crop(similar, answer.boxed)})
    return {
        "answer": shown,
        "headline": "The photos are still being added" if waiting else _headline(answer),
        "named": bool(answer.name),
        "waiting": waiting,
        "adding": adding,
        "guess": _guess(answer),
        "other_guess": headline(answer.guesses) if _is_sure(answer) and not _guess(answer) else None,
        "checkable": bool(answer.candidates),
        "groups": [PhotoGroup(key, *GROUPS[key], photos) for key, photos in members.items() if photos],
        "legend": _legend(answer),
        "turn": TURNS.get(answer.turned or ""),
        "tags": tags(answer.name or "", answer.suggested_tags, answer.tags),
    }


def places_of(answer: Answer) -> list[Json]:
    """Where it is taken to be, for the map on which an area is chosen."""
    found = [
        *((place, "estimate", "Estimated position") for place in filter(None, [answer.location])),
        *((place, "runner-up", place.name or "Runner-up") for place in answer.runners_up),
    ]
    guessed = [(guess, "guess", guess.name) for guess in answer.guesses if _is_sure(answer)]
    return [
        {"latitude": place.latitude, "longitude": place.longitude, "kind": kind, "label": label}
        for place, kind, label in found or guessed
    ]


def tags(name: str, suggested: Sequence[str], frequent: Sequence[str]) -> list[tuple[str, bool]]:
    """Each with whether it is a suggested one. The name is not repeated."""
    seen, shown = {name.casefold()}, []
    for tag in (*suggested, *frequent):
        if tag.casefold() not in seen:
            seen.add(tag.casefold())
            shown.append((tag, tag in suggested))
    return shown


def _guess(answer: Answer) -> Json | None:
    """How the guess leads the page, if it does."""
    if not answer.guesses or answer.reason not in REASONS_TO_GUESS:
        return None
    return {"sure": _is_sure(answer)}


def _is_sure(answer: Answer) -> bool:
    return bool(answer.guesses) and answer.guesses[0].confidence >= WORTH_SAYING


def _headline(answer: Answer) -> str:
    if _guess(answer):
        return headline(answer.guesses)
    if answer.reason in UNSURE_HEADLINES:
        return UNSURE_HEADLINES[answer.reason]
    if answer.location is None:
        return answer.name or "We don’t know where this is"
    address = answer.location.address
    if answer.status != Status.LIKELY:
        return answer.name or (address.text if address else "Far from any town")
    return f"Probably {answer.name or (address.phrase if address else 'far from any town')}"


def _legend(answer: Answer) -> list[tuple[str, str]]:
    """The kinds of marker on the map. With none there is no map."""
    if _guess(answer):  # look-alikes would pull the map away from it
        own = [("own", "The file’s own position")] if answer.exif_location else []
        return [("heat", "Where it may be: darker is likelier"), ("guess", "A guess"), *own]
    roles = {_marker(similar) for similar in answer.similar if similar.photo.position}
    entries = [
        (answer.location, "estimate", "Estimate and radius"),
        (answer.camera, "camera", "Camera and its view"),
        (answer.runners_up, "runner-up", "Runner-up"),
        *((role in roles, role.value, label) for role, label in ROLE_LABELS.items()),
        (answer.exif_location, "own", "The file’s own position"),
    ]
    return [(kind, label) for shown, kind, label in entries if shown]


def _marker(similar: Similar) -> Role:
    """A verified photo has no part to play until a place wins, yet it is no mere look-alike."""
    return Role.SUPPORTS if similar.verified and similar.role == Role.LOOKALIKE else similar.role


def _crop(similar: Similar, boxed: bool) -> Json | None:
    """The card's view of the matched part, in the photo's pixels."""
    if not similar.box:
        return None
    size = np.array([similar.photo.width, similar.photo.height])
    start, end = np.reshape(similar.box, (2, 2)) * size
    if not boxed and np.prod((end - start) / size) > DETAIL_SHARE:
        return None
    view = CROP_MARGIN * max((end - start) / (CARD_SHAPE, 1)) * np.array([CARD_SHAPE, 1])
    view *= min(1, *size / view)
    corner = np.clip((start + end - view) / 2, 0, size - view)
    return {
        "width": str(size[0]),
        "height": str(size[1]),
        "view": "{:.1f} {:.1f} {:.1f} {:.1f}".format(*corner, *view),
        "frame": "M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}Z".format(*start, *end),
    }


def _group_of(similar: Similar) -> str:
    if similar.role == Role.WRONG_GEOTAG:
        return "wrong-geotag"
    if similar.via is not None:
        return "similar-of-similar"
    if similar.role == Role.NO_POSITION:
        return "no-position"
    return "matches" if similar.verified else "lookalikes"
