"""Locates one photo: the action behind the page, the API and the command."""

from dataclasses import replace
from typing import NotRequired, TypedDict, Unpack

import numpy as np

from geo.locate.answer import Answer, Location, Role, Similar, Status
from geo.locate.camera import find_camera
from geo.locate.crops import with_boxes
from geo.locate.doubts import with_doubts
from geo.locate.estimate import Estimate, estimate_places
from geo.locate.guessing import guess
from geo.locate.naming import with_names
from geo.locate.outlines import outline_landmarks
from geo.locate.verdict import in_order, is_at, runners_up, why_unknown
from geo.places.atlas.stated import stated_hint
from search.common.geometry import Area, Box, distance_m
from search.common.timing import stage
from search.engine.looking import is_detail
from search.engine.previews import preview_path
from search.engine.searching import Found, Ranked, search
from search.formats.boxes import clip_box
from search.formats.decode import Decoded, decode, read_photo_bytes
from search.models import Photo
from search.vision.parameters import RADIUS

WITNESSES = 20  # photos whose titles and tags are read, however few are asked for


class Options(TypedDict):
    name: str
    public_only: bool
    top: NotRequired[int]
    hint: NotRequired[Area | None]
    outlines: NotRequired[bool]


def locate(data: bytes, *, box: Box | None = None, **options: Unpack[Options]) -> Answer:
    """Raises UnreadableInput for a bad photo or box."""
    with stage("decode"):
        decoded = decode(data, box=box)
    return locate_decoded(decoded, **options)


def locate_own(photo: Photo, *, box: Box | None = None, **options: Unpack[Options]) -> Answer:
    """One of the collection's photos, by the others. Its preview is read, but `box` is in the original's pixels."""
    data = read_photo_bytes(preview_path(photo.pk))
    with stage("decode"):
        decoded = decode(data)
        if box:
            shrink = decoded.width / photo.width
            decoded = decode(data, box=Box(*(side * shrink for side in clip_box(box, photo.width, photo.height))))
    options["hint"] = options.get("hint") or stated_hint(photo, public_only=options["public_only"])
    return locate_decoded(decoded, exclude=photo.pk, **options)


def locate_decoded(
    decoded: Decoded,
    *,
    name: str,
    public_only: bool,
    top: int = 20,
    hint: Area | None = None,
    exclude: int | None = None,
    outlines: bool = False,
    drawn: bool = True,
) -> Answer:
    """`exclude` is a photo of the collection to leave out. Outlines that are not `drawn` are only labelled."""
    found = search(
        decoded.pixels,
        top=max(top, WITNESSES),
        public_only=public_only,
        hint=hint,
        exclude=exclude,
        detail=is_detail(decoded),
    )
    places = _places(found, public_only)

    def answer_with(found: Found, places: list[Estimate]) -> Answer:
        return answer_from(
            found, decoded, name=name, public_only=public_only, top=top, outlines=outlines, drawn=drawn, places=places
        )

    if _status(found, places) == Status.LOCATED:
        answer = answer_with(found, places)
    else:
        answer = guess(decoded.pixels, found, places, answer_with, public_only=public_only, hint=hint, exclude=exclude)
    return replace(answer, camera=find_camera(found, decoded, answer.location, public_only=public_only))


def answer_from(
    found: Found,
    decoded: Decoded,
    *,
    name: str,
    public_only: bool,
    top: int,
    outlines: bool = False,
    drawn: bool = True,
    places: list[Estimate] | None = None,
) -> Answer:
    places = _places(found, public_only) if places is None else places
    status = _status(found, places)
    location = places[0].location if status != Status.UNKNOWN else None

    photos = Photo.objects.visible(public_only).in_bulk([each.photo_id for each in found.ranking])
    settled = location if status == Status.LOCATED else None
    similar = [with_role(each, photos[each.photo_id], settled) for each in found.ranking if each.photo_id in photos]
    verified = [each.photo for each in similar if each.verified]
    others = runners_up(places, location, verified)
    answer = Answer(
        file=name,
        status=status,
        recognised=bool(verified),
        location=location,
        best_guess=places[0].location.position if places else None,
        exif_location=decoded.metadata.position,
        runners_up=[_named(other, similar, public_only) for other in others],
        reason=None if location else why_unknown(found, verified, others),
        boxed=decoded.region != (0, 0, decoded.width, decoded.height),
        hinted=found.hinted,
        turned=found.turn,
        similar=similar,
    )
    with stage("name"):
        answer = with_names(answer, public_only=public_only)
    with stage("outline"):
        outlined = outline_landmarks(answer, found, decoded, public_only=public_only, drawn=drawn) if outlines else []
    return replace(answer, outlines=outlined, similar=with_boxes(similar[:top], found))


@stage("name")
def _named(place: Location, similar: list[Similar], public_only: bool) -> Location:
    """A runner-up has the name that the answer would have had there."""
    there = [each for each in similar if is_at(each.photo, place)]
    supposed = Answer(file="", status=Status.LIKELY, location=place, similar=there)
    return replace(place, name=with_names(supposed, public_only=public_only).name or "")


@stage("estimate")
def _places(found: Found, public_only: bool) -> list[Estimate]:
    places = estimate_places(found.hits, found.positions, found.sharing) if found.hits else []
    return in_order(with_doubts(places, found, public_only=public_only))


def _status(found: Found, places: list[Estimate]) -> Status:
    if not found.hits or not places:
        return Status.UNKNOWN
    verified, unplaced = found.hits.verified, np.isnan(found.positions[:, 0])
    # What is recognised in other photos without a position is not to be placed by a mere look-alike.
    if (verified & ~np.isin(found.hit_ids, found.copy_ids)).any() and unplaced[verified].all():
        return Status.UNKNOWN
    return places[0].status


def with_role(ranked: Ranked, photo: Photo, settled: Location | None) -> Similar:
    role, verified = Role.LOOKALIKE, ranked.verified
    if verified and photo.position is None:
        role = Role.NO_POSITION
    elif verified and photo.position and settled:
        outside_m = float(distance_m(photo.position, settled.position)) - settled.radius_m
        role = Role.SUPPORTS if outside_m <= RADIUS.wrong_geotag_m else Role.WRONG_GEOTAG
    via = None if verified else ranked.via
    score = round(ranked.score, 4)
    return Similar(photo=photo, score=score, inliers=ranked.inliers, verified=verified, role=role, via=via)
