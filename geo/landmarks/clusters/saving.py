"""Keeps a Landmark for each group of views, writing only what differs."""

from collections import Counter, defaultdict

import numpy as np

from geo.landmarks.clusters.graph import Graph
from geo.landmarks.clusters.groups import Group, anchor_of, apply_edits
from geo.landmarks.clusters.subjects import group_views
from geo.landmarks.clusters.views import View
from geo.models import Landmark, LandmarkEdit, ViewCluster, ViewMember
from search.models import collection_lock

LandmarkPhoto = Landmark.photos.through


def refresh_landmarks(graph: Graph) -> None:
    members = defaultdict(list)
    for view_id, photo_id in ViewMember.objects.order_by("photo_id").values_list("view_id", "photo_id").iterator():
        members[view_id].append(photo_id)
    found = _group(graph, members)
    with collection_lock():  # or a curator's edit could be overwritten
        before: dict[int, set[int]] = defaultdict(set)
        for landmark_id, photo_id in LandmarkPhoto.objects.values_list("landmark_id", "photo_id").iterator():
            before[landmark_id].add(photo_id)
        stored = Landmark.objects.in_bulk()
        groups, edited = apply_edits(found, members, list(LandmarkEdit.objects.all()), graph)
        for pk, group in edited.items():
            save_landmark(stored.pop(pk, Landmark(pk=pk)), group, before.pop(pk, set()))
        heirs = inherit([group.witness_ids for group in groups], [group.public for group in groups], before)
        for number, group in enumerate(groups):
            landmark = stored.pop(heirs[number]) if number in heirs else Landmark()
            save_landmark(landmark, group, before.get(landmark.pk, set()))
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


def _group(graph: Graph, members: dict[int, list[int]]) -> list[Group]:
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
                anchor_id=anchor_of(graph, witnesses),
                public=public,
            )
        )
    return groups


def save_landmark(landmark: Landmark, group: Group, photos_before: set[int]) -> None:
    values = group.iconic_id, group.anchor_id, group.public
    if (landmark.iconic_id, landmark.anchor_id, landmark.public) != values:
        landmark.iconic_id, landmark.anchor_id, landmark.public = values
        landmark.save()
    if group.photo_ids != photos_before:
        landmark.photos.set(group.photo_ids)
    if strays := [view.pk for view in group.views if view.landmark_id != landmark.pk]:
        ViewCluster.objects.filter(pk__in=strays).update(landmark=landmark)
