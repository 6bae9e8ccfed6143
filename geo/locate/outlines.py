"""Where each recognised landmark is in the photo."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import F
from numpy.typing import NDArray

from geo.landmarks.browsing import Named, landmarks_in
from geo.locate.answer import Answer, Outline
from geo.models import ViewMember
from search.engine.describing import load_descriptions
from search.engine.evidence import in_whole_photo
from search.engine.searching import Found
from search.formats.decode import Decoded
from search.vision.features.description import Description
from search.vision.matching.keypoints import KeypointMatch
from search.vision.scenes.outline import (
    Points,
    agreed_features,
    carry_frames,
    hull,
    overlap,
    share_inside,
    without_strays,
)
from search.vision.scenes.silhouettes import Subject, silhouettes
from search.vision.turns import turn_pixels

MOST_TRIED = 5
PHOTOS_CONSULTED = 12  # of each view
MIN_SHARE_MATCHED = 0.3  # a photo of two buildings belongs to both, yet the query may show only one
MAX_OVERLAP = 0.4  # more, and it is the same subject again


@dataclass(frozen=True, kw_only=True, eq=False)
class Sighting:
    named: Named
    match: KeypointMatch  # from the query to a photo of the landmark
    member: ViewMember  # that photo, in a view that holds it
    photo_ids: set[int]  # all of the landmark's that matched


def outline_landmarks(
    answer: Answer, found: Found, decoded: Decoded, *, public_only: bool, drawn: bool
) -> list[Outline]:
    """Best first, and with no points unless `drawn`. A match that is in no landmark is outlined by itself."""
    verified = {similar.photo.pk for similar in answer.similar if similar.verified}
    if not (hits := found.hits) or not (query := found.query) or not verified:
        return []
    matches = {i: match for i, match in zip(found.hit_ids, hits.matches, strict=True) if i in verified}
    photos = dict(zip(found.hit_ids, hits.photos, strict=True))
    articles = {landmark.name: landmark.wikipedia for landmark in answer.landmarks}
    headline = next(iter(articles), answer.title or "")
    labels: list[Outline] = []
    subjects: list[Subject] = []

    def add(named: Named | None, photo_ids: set[int], expected: Points) -> None:
        name = (named and named.name) or ("" if labels else headline)
        if not name or all(name != label.name for label in labels):
            link, ids = (named and named.wikipedia) or articles.get(name), [i for i in matches if i in photo_ids]
            labels.append(
                Outline(landmark_id=named.landmark.pk if named else None, name=name, wikipedia=link, points=[])
            )
            subjects.append(Subject([photos[i] for i in ids], [matches[i] for i in ids], expected))

    sightings = _sightings(matches, answer.subject_id, public_only)
    subject = next((each for each in sightings if each.named.landmark.pk == answer.subject_id), None)
    traced = list(_trace(query, sightings, public_only))
    # Another landmark is outlined beside the one that heads the answer, and never in its place.
    if traced and (traced[0][0] is subject or not (subject or answer.landmarks)):
        for sighting, expected in traced:
            add(sighting.named, sighting.photo_ids, expected)
    else:
        add(subject.named if subject else None, verified, np.empty((0, 2)))
    if not drawn:
        return labels
    polygons = silhouettes(query, turn_pixels(decoded.pixels, found.turn), subjects)
    return [
        replace(label, points=np.round(in_whole_photo(polygon / query.extent, decoded, found.turn), 4).tolist())
        for label, polygon in zip(labels, polygons, strict=True)
    ]


def _sightings(matches: dict[int, KeypointMatch], first_id: int | None, public_only: bool) -> list[Sighting]:
    """Each landmark once, through the photo that is tied most firmly to both the query and its view's centre."""
    landmarks = {named.landmark.pk: named for named in landmarks_in(matches, public_only=public_only)}
    members = ViewMember.objects.filter(photo__in=matches, photo__landmarks__in=landmarks)
    if public_only:
        members = members.filter(view__public=True, view__centre__public=True)
    rows = members.annotate(landmark_id=F("photo__landmarks"), owner_id=F("view__landmark")).order_by("pk")

    def rank(member: Any) -> tuple[bool, bool, float]:
        """After a split, a landmark may have only the views of the one that it left."""
        firmness = min(_inliers(matches[member.photo_id]), member.inliers or np.inf)
        return member.landmark_id == first_id, member.landmark_id == member.owner_id, firmness

    best: dict[int, Sighting] = {}
    for member in sorted(rows, key=rank, reverse=True):
        named = landmarks[member.landmark_id]
        first = Sighting(named=named, match=matches[member.photo_id], member=member, photo_ids=set())
        best.setdefault(member.landmark_id, first).photo_ids.add(member.photo_id)
    return list(best.values())[:MOST_TRIED]


def _trace(query: Description, sightings: list[Sighting], public_only: bool) -> Iterator[tuple[Sighting, Points]]:
    """Carries what each view agrees on from its centre, through the matched photo, into the query."""
    consulted = [_consulted(sighting, public_only) for sighting in sightings]
    photos = load_descriptions([member.photo_id for members in consulted for member in members])
    drawn: list[Points] = []
    for sighting, members in zip(sightings, consulted, strict=True):
        if not members or (centre := members[0]).photo_id not in photos:
            continue
        others = [photos[member.photo_id] for member in members[1:] if member.photo_id in photos]
        to_query = np.linalg.pinv(sighting.match.homography) @ sighting.member.matrix_from(centre)
        points = carry_frames(without_strays(agreed_features(photos[centre.photo_id], others)), to_query)[:, :2]
        points = points[((points >= 0) & (points <= query.extent)).all(axis=1)]
        corners = hull(points)
        is_matched = share_inside(_matched(query, sighting.match), corners) >= MIN_SHARE_MATCHED
        if is_matched and all(overlap(corners, earlier) < MAX_OVERLAP for earlier in drawn):
            drawn.append(corners)
            yield sighting, points


def _consulted(sighting: Sighting, public_only: bool) -> list[ViewMember]:
    """The landmark's best photos in the view, the centre first. None, if it has too few there to agree."""
    members = ViewMember.objects.filter(view=sighting.member.view_id, photo__landmarks=sighting.named.landmark)
    best = list(members.visible(public_only)[:PHOTOS_CONSULTED])
    return best if len(best) > 1 else []


def _matched(query: Description, match: KeypointMatch) -> NDArray[np.float32]:
    return query.frames[match.query_ids[match.inliers], :2]


def _inliers(match: KeypointMatch) -> int:
    return int(match.inliers.sum())
