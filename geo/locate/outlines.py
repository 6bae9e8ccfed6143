"""Where each recognised landmark is in the photo."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from geo.landmarks.browsing import Named, landmarks_in
from geo.locate.answer import Answer, Outline
from geo.models import ViewCluster, ViewMember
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
    member: ViewMember  # that photo, in one of the landmark's views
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

    sightings = _sightings(matches, public_only)
    for sighting, expected in _trace(query, sightings, public_only):
        add(sighting.named, sighting.photo_ids, expected)
    if not labels:
        add(next((each.named for each in sightings if each.named.name == headline), None), verified, np.empty((0, 2)))
    if not drawn:
        return labels
    polygons = silhouettes(query, turn_pixels(decoded.pixels, found.turn), subjects)
    return [
        replace(label, points=np.round(in_whole_photo(polygon / query.extent, decoded, found.turn), 4).tolist())
        for label, polygon in zip(labels, polygons, strict=True)
    ]


def _sightings(matches: dict[int, KeypointMatch], public_only: bool) -> list[Sighting]:
    """Each landmark once, through the photo that is tied most firmly to both the query and its view's centre."""
    landmarks = {named.landmark.pk: named for named in landmarks_in(matches, public_only=public_only)}
    members = ViewMember.objects.filter(photo__in=matches, view__landmark__in=landmarks).select_related("view")
    if public_only:
        members = members.filter(view__public=True, view__centre__public=True)

    def firmness(member: ViewMember) -> float:
        return min(_inliers(matches[member.photo_id]), member.inliers or np.inf)

    best: dict[int, Sighting] = {}
    for member in sorted(members.order_by("pk"), key=firmness, reverse=True):
        if landmark_id := member.view.landmark_id:
            first = Sighting(
                named=landmarks[landmark_id], match=matches[member.photo_id], member=member, photo_ids=set()
            )
            best.setdefault(landmark_id, first).photo_ids.add(member.photo_id)
    return list(best.values())[:MOST_TRIED]


def _trace(query: Description, sightings: list[Sighting], public_only: bool) -> Iterator[tuple[Sighting, Points]]:
    """Carries what each view agrees on from its centre, through the matched photo, into the query."""
    views = ViewCluster.objects.visible(public_only, most_members=PHOTOS_CONSULTED)
    views = views.filter(pk__in=[each.member.view_id for each in sightings])
    consulted = {view.pk: [member.photo_id for member in view.members.all()] for view in views}
    photos = load_descriptions([photo_id for photo_ids in consulted.values() for photo_id in photo_ids])
    drawn: list[Points] = []
    for sighting in sightings:
        view = sighting.member.view
        if view.pk not in consulted or view.centre_id not in photos:
            continue
        others = [photos[photo_id] for photo_id in consulted[view.pk][1:] if photo_id in photos]
        to_query = np.linalg.pinv(sighting.match.homography) @ sighting.member.matrix
        points = carry_frames(without_strays(agreed_features(photos[view.centre_id], others)), to_query)[:, :2]
        points = points[((points >= 0) & (points <= query.extent)).all(axis=1)]
        corners = hull(points)
        is_matched = share_inside(_matched(query, sighting.match), corners) >= MIN_SHARE_MATCHED
        if is_matched and all(overlap(corners, earlier) < MAX_OVERLAP for earlier in drawn):
            drawn.append(corners)
            yield sighting, points


def _matched(query: Description, match: KeypointMatch) -> NDArray[np.float32]:
    return query.frames[match.query_ids[match.inliers], :2]


def _inliers(match: KeypointMatch) -> int:
    return int(match.inliers.sum())
