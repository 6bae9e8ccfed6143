"""Keeps a Landmark for each group of views, writing only what differs."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from django.db import transaction

from geo.clusters.graph import Graph
from geo.clusters.subjects import group_views
from geo.clusters.views import Indices, View
from geo.models import Landmark, ViewCluster, ViewMember
from search.geometry import to_unit_vectors

LandmarkPhoto = Landmark.photos.through


@dataclass(frozen=True, kw_only=True)
class Group:
    views: list[ViewCluster]
    photo_ids: set[int]
    witness_ids: list[int]  # the photos that decide its identity and place: the public ones, if it is public
    iconic_id: int
    anchor_id: int | None
    public: bool


def refresh_landmarks(graph: Graph) -> None:
    groups = _group(graph)
    before: dict[int, set[int]] = defaultdict(set)
    for landmark_id, photo_id in LandmarkPhoto.objects.values_list("landmark_id", "photo_id").iterator():
        before[landmark_id].add(photo_id)
    stored = Landmark.objects.in_bulk()
    heirs = inherit([group.witness_ids for group in groups], [group.public for group in groups], before)
    with transaction.atomic():
        for number, group in enumerate(groups):
            landmark = stored.pop(heirs[number]) if number in heirs else Landmark()
            _save(landmark, group, before.get(landmark.pk, set()))
        for landmark in stored.values():
            landmark.delete()


def inherit(groups: list[list[int]], public: list[bool], before: dict[int, set[int]]) -> dict[int, int]:
    """The earlier id that each group of photos keeps, by its number. Public groups choose first, then most shared."""
    owners = defaultdict(list)
    for landmark_id, photo_ids in before.items():
        for photo_id in photo_ids:
            owners[photo_id].append(landmark_id)
    claims = []
    for number, group in enumerate(groups):
        for landmark_id, shared in Counter(owner for photo_id in group for owner in owners[photo_id]).items():
            likeness = shared / (len(group) + len(before[landmark_id]) - shared)
            claims.append((not public[number], -shared, -likeness, landmark_id, number))
    heirs: dict[int, int] = {}
    taken = set()
    for *_, landmark_id, number in sorted(claims):
        if number not in heirs and landmark_id not in taken:
            heirs[number] = landmark_id
            taken.add(landmark_id)
    return heirs


def _group(graph: Graph) -> list[Group]:
    members = defaultdict(list)
    for view_id, photo_id in ViewMember.objects.order_by("photo_id").values_list("view_id", "photo_id").iterator():
        members[view_id].append(photo_id)
    rows = list(ViewCluster.objects.order_by("centre_id", "public"))
    views = [View(int(graph.indices(row.centre_id)), graph.indices(members[row.pk]), row.public) for row in rows]
    groups = []
    for numbers in group_views(views, graph.links, graph.positions, graph.public):
        public = views[numbers[0]].public
        photos = np.unique(np.concatenate([views[number].members for number in numbers]))
        shown = [views[number] for number in numbers if views[number].public == public]
        seen = [view.members[graph.public[view.members]] if public else view.members for view in shown]
        witnesses = np.unique(np.concatenate(seen))
        largest = shown[int(np.argmax([len(view) for view in seen]))]
        groups.append(
            Group(
                views=[rows[number] for number in numbers],
                photo_ids=set(graph.ids[photos].tolist()),
                witness_ids=graph.ids[witnesses].tolist(),
                iconic_id=int(graph.ids[largest.centre]),
                anchor_id=_anchor(graph, witnesses),
                public=public,
            )
        )
    return groups


def _anchor(graph: Graph, photos: Indices) -> int | None:
    """The photo nearest the median of the positions, which a stray geotag does not move."""
    placed = photos[~np.isnan(graph.positions[photos, 0])]
    if not len(placed):
        return None
    points = to_unit_vectors(graph.positions[placed])
    return int(graph.ids[placed[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]])


def _save(landmark: Landmark, group: Group, photos_before: set[int]) -> None:
    values = group.iconic_id, group.anchor_id, group.public
    if (landmark.iconic_id, landmark.anchor_id, landmark.public) != values:
        landmark.iconic_id, landmark.anchor_id, landmark.public = values
        landmark.save()
    if group.photo_ids != photos_before:
        landmark.photos.set(group.photo_ids)
    if strays := [view.pk for view in group.views if view.landmark_id != landmark.pk]:
        ViewCluster.objects.filter(pk__in=strays).update(landmark=landmark)
