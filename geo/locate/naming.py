"""Giving an answer its names."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from geo.landmarks.labels import labels_of, led_by, name_in
from geo.locate.answer import Answer, Similar, Status
from geo.locate.verdict import is_at
from geo.models import Landmark, LandmarkEdit
from geo.places.naming.names import Naming, name_place
from geo.places.naming.references import LandmarkName
from geo.places.naming.voting import Witness, panel
from search.common.geometry import Position, distance_m
from search.formats.text import is_placeholder

MOST_WITNESSES = 12
MOST_HINTS = 8
SAME_SPOT_M = 75
MIN_SHARE = 1 / 3  # of the matches' weight, for a landmark to be the subject rather than in the background


class Candidate(NamedTuple):
    """A landmark that some of the matches belong to."""

    pk: int
    share: float  # of the matches' weight
    name: LandmarkName  # empty if it has none
    is_curated: bool  # the name is a curator's
    former_names: list[str]


def with_names(answer: Answer, *, public_only: bool) -> Answer:
    """Only the photos in `answer.similar` speak, so a visitor's answer owes nothing to a private one."""
    place = answer.location.position if answer.location else None
    if place is None and not answer.recognised:
        return answer
    verified = [similar for similar in answer.similar if similar.verified]
    if answer.location and answer.status != Status.LOCATED:  # a match elsewhere names a runner-up, not this place
        verified = [each for each in verified if not each.photo.position or is_at(each.photo, answer.location)]
    here = _taken_at(place, [similar for similar in answer.similar if not similar.verified]) if place else []
    # A likely place may rest on look-alikes alone; then they are the matches.
    speaking, hinting = (verified, here) if verified else (here, [])
    witnesses = panel([_witness(similar, hint=False) for similar in speaking], MOST_WITNESSES)
    witnesses += panel([_witness(similar, hint=True) for similar in hinting], MOST_HINTS)
    naming = name_place(witnesses, place)
    titles = [each.photo.title for each in verified if each.photo.title and not is_placeholder(each.photo.title)]
    if subject := _subject(_candidates(speaking, public_only), naming):
        # The page links to the landmark of verified photos, so it must not be headed with another name.
        if subject.is_curated or (verified and subject.name.name not in ("", _first_name(naming))):
            naming = led_by(naming, subject.name, place, former=subject.former_names)
        if not naming.landmarks:  # a title would head the page with the name that a curator took away
            titles = [title for title in titles if title not in subject.former_names]
    return replace(answer, title=next(iter(titles), None), subject_id=subject.pk if subject else None, **vars(naming))


def _taken_at(place: Position, similar: list[Similar]) -> list[Similar]:
    placed = [(one, position) for one in similar if (position := one.photo.position)]
    if not placed:
        return []
    distances = distance_m([position for _, position in placed], place)
    return [one for (one, _), distance in zip(placed, distances, strict=True) if distance <= SAME_SPOT_M]


def _witness(similar: Similar, *, hint: bool) -> Witness:
    photo = similar.photo
    weight = 0.8 + 0.2 * similar.score
    return Witness(title=photo.title, tags=tuple(photo.tags), author=photo.author, weight=weight, hint=hint)


def _subject(candidates: list[Candidate], naming: Naming) -> Candidate | None:
    """The one that the matches belong to above all, or else the one whose name, now or before, they give."""
    if candidates and candidates[0].share >= MIN_SHARE:
        return candidates[0]
    voted = _first_name(naming)
    return next((each for each in candidates if voted and voted in (each.name.name, *each.former_names)), None)


def _first_name(naming: Naming) -> str:
    return naming.landmarks[0].name if naming.landmarks else ""


def _candidates(matches: list[Similar], public_only: bool) -> list[Candidate]:
    """The best supported first."""
    weights = {match.photo.pk: match.inliers + 1 for match in matches}
    rows = Landmark.photos.through.objects.filter(photo__in=list(weights)).order_by("landmark")
    support: Counter[int] = Counter()
    for photo_id, landmark_id in rows.values_list("photo", "landmark"):
        support[landmark_id] += weights[photo_id]
    if not support:
        return []
    shown = Landmark.objects.visible(public_only).filter(pk__in=support).select_related(None).only("pk").in_bulk()
    labels = labels_of(shown.values(), public_only=public_only)
    edits = LandmarkEdit.objects.filter(name__isnull=False).defer("parts", "excluded").in_bulk(shown)

    def candidate(pk: int) -> Candidate:
        said, edit = edits.get(pk) or labels.get(pk), edits.get(pk)
        name = name_in(said) if said else LandmarkName(name="")
        return Candidate(pk, support[pk] / sum(weights.values()), name, bool(edit), edit.former_names if edit else [])

    return [candidate(pk) for pk, _ in support.most_common() if pk in shown]
