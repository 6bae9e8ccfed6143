"""Giving an answer its names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from geo.landmarks.labels import labels_of, led_by, name_in
from geo.locate.answer import Answer, Similar, Status
from geo.locate.verdict import is_at
from geo.models import Landmark, LandmarkEdit
from geo.places.naming.names import Naming, name_place
from geo.places.naming.references import LandmarkName
from geo.places.naming.voting import Witness, panel
from search.common.chunks import id_list
from search.common.geometry import Position, distance_m
from search.formats.text import is_placeholder

MOST_WITNESSES = 12
MOST_HINTS = 8
SAME_SPOT_M = 75
MIN_SHARE = 1 / 3  # of the matches' weight, for a landmark to be the subject rather than in the background


class Candidate(NamedTuple):
    """A landmark that some of the matches belong to."""

    pk: int
    name: LandmarkName  # empty if it has none
    is_curated: bool  # the name is a curator's
    former_names: list[str]


Memberships = Mapping[int, list[Candidate]]  # by photo


def with_names(answer: Answer, *, public_only: bool, memberships: Memberships | None = None) -> Answer:
    """Only the photos in `answer.similar` speak, so a visitor's answer owes nothing to a private one.

    A caller with many answers to name can read the `memberships` of all their photos at once.
    """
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
    if memberships is None:
        memberships = memberships_of((each.photo.pk for each in speaking), public_only=public_only)
    if subject := _subject(speaking, memberships, naming):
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


def _subject(matches: list[Similar], memberships: Memberships, naming: Naming) -> Candidate | None:
    """The one that the matches belong to above all, or else the one whose name, now or before, they give."""
    weights = {match.photo.pk: match.inliers + 1 for match in matches}
    support: Counter[int] = Counter()
    for photo_id, weight in weights.items():
        support.update({each.pk: weight for each in memberships.get(photo_id, ())})
    met = {each.pk: each for photo_id in weights for each in memberships.get(photo_id, ())}
    candidates = sorted(met.values(), key=lambda each: (-support[each.pk], each.pk))
    if candidates and support[candidates[0].pk] / sum(weights.values()) >= MIN_SHARE:
        return candidates[0]
    voted = _first_name(naming)
    return next((each for each in candidates if voted and voted in (each.name.name, *each.former_names)), None)


def _first_name(naming: Naming) -> str:
    return naming.landmarks[0].name if naming.landmarks else ""


def memberships_of(photo_ids: Iterable[int], *, public_only: bool) -> Memberships:
    held = Landmark.photos.through.objects.filter(photo__in=id_list(photo_ids))
    if not (rows := list(held.values_list("photo", "landmark"))):
        return {}
    landmarks = Landmark.objects.visible(public_only).filter(pk__in=id_list({pk for _, pk in rows}))
    shown = landmarks.select_related(None).only("pk").in_bulk()
    labels = labels_of(shown.values(), public_only=public_only)
    edits = LandmarkEdit.objects.filter(name__isnull=False).defer("parts", "excluded").in_bulk(shown)

    def candidate(pk: int) -> Candidate:
        said, edit = edits.get(pk) or labels.get(pk), edits.get(pk)
        name = name_in(said) if said else LandmarkName(name="")
        return Candidate(pk, name, bool(edit), edit.former_names if edit else [])

    memberships = defaultdict(list)
    for photo_id, pk in rows:
        if pk in shown:
            memberships[photo_id].append(candidate(pk))
    return memberships
