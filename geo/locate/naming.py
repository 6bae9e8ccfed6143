"""Giving an answer its names."""

from collections import Counter
from dataclasses import replace

from geo.landmarks.labels import as_edited
from geo.locate.answer import Answer, Similar, Status
from geo.locate.verdict import is_at
from geo.models import Landmark, LandmarkEdit
from geo.places.naming.names import name_place
from geo.places.naming.voting import Witness, panel
from search.common.geometry import Position, distance_m

MOST_WITNESSES = 12
MOST_HINTS = 8
SAME_SPOT_M = 75
MIN_SHARE = 1 / 3  # of the matches' weight, for a landmark to be the subject rather than in the background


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
    naming = as_edited(name_place(witnesses, place), edit_shown_by(speaking, public_only=public_only), place)
    title = next((each.photo.title for each in verified if each.photo.title), None)
    return replace(answer, title=title, **vars(naming))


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


def edit_shown_by(matches: list[Similar], *, public_only: bool) -> LandmarkEdit | None:
    """Of the landmark that these photos belong to above all, if a curator has named it."""
    weights = {match.photo.pk: match.inliers + 1 for match in matches}
    rows = Landmark.photos.through.objects.filter(photo__in=list(weights)).exclude(landmark__edit__hidden=True)
    if public_only:
        rows = rows.filter(landmark__public=True, landmark__iconic__public=True)
    support: Counter[tuple[int, bool]] = Counter()
    for photo_id, landmark_id, name in rows.values_list("photo", "landmark", "landmark__edit__name"):
        support[landmark_id, name is not None] += weights[photo_id]
    for (landmark_id, named), weight in support.most_common(1):
        if named and weight >= MIN_SHARE * sum(weights.values()):
            return LandmarkEdit.objects.defer("parts", "excluded").filter(pk=landmark_id).first()
    return None
