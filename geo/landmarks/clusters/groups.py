"""From groups of views to stored landmarks: curators' edits reshape the groups, and only what differs is written."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from geo.landmarks.clusters.graph import Graph
from geo.landmarks.clusters.scope import LandmarkPhoto
from geo.landmarks.clusters.views import FoundView, Indices, group_views
from geo.models import Landmark, LandmarkEdit, ViewCluster, ViewMember
from search.common.chunks import id_list
from search.common.geometry import most_central
from search.models import Revision, collection_lock

MIN_PHOTOS = 2


@dataclass(frozen=True, kw_only=True)
class Group:
    views: list[ViewCluster]
    photo_ids: set[int]
    witness_ids: list[int]  # the photos that decide its identity and place: the public ones, if it is public
    iconic_id: int | None
    anchor_id: int | None
    public: bool


def anchor_of(graph: Graph, photos: Indices) -> int | None:
    """The photo nearest the median of the positions, which a stray geotag does not move."""
    placed = photos[~np.isnan(graph.positions[photos, 0])]
    if not len(placed):
        return None
    return int(graph.ids[placed[most_central(graph.positions[placed])]])


def apply_edits(
    groups: list[Group], members: dict[int, list[int]], edits: list[LandmarkEdit], graph: Graph
) -> tuple[list[Group], dict[int, Group]]:
    """The groups that no edit claims, and each edited landmark's. `members` gives every view's photos.

    An edited landmark keeps the photos that it had, and gains the newcomers to the views that it takes over.
    """
    pinned = {edit.pk: edit.pinned for edit in edits}
    views: dict[int, list[ViewCluster]] = defaultdict(list)
    gained: dict[int, set[int]] = defaultdict(set)
    claimed: dict[int, list[Group]] = defaultdict(list)
    claims = _claims(groups, edits)
    for number, rivals in claims.items():
        spoken_for = set().union(*(pinned[pk] for pk in rivals))
        for pk in rivals:
            claimed[pk].append(groups[number])
        for view in groups[number].views:
            photos = set(members[view.pk])
            *_, owner = max((view.centre_id in pinned[pk], len(photos & pinned[pk]), pk) for pk in rivals)
            views[owner].append(view)
            gained[owner] |= photos - spoken_for
    edited = {
        edit.pk: edited_group(
            edit,
            graph,
            views=views[edit.pk],
            gained=gained[edit.pk],
            covers=[group.iconic_id for group in claimed[edit.pk]] + [view.centre_id for view in views[edit.pk]],
            published=any(group.public for group in claimed[edit.pk]),
        )
        for edit in edits
    }
    return [group for number, group in enumerate(groups) if number not in claims], edited


def edited_group(
    edit: LandmarkEdit,
    graph: Graph,
    *,
    views: list[ViewCluster],
    covers: Iterable[int | None],
    gained: Iterable[int] = (),
    published: bool = False,
) -> Group:
    """The cover is the curator's choice, or else the first of `covers` that all its audience may see."""
    photos = graph.indices(sorted(edit.pinned.union(gained).difference(edit.excluded)))
    photos = photos[photos >= 0]
    public = (edit.public or published) and bool(graph.public[photos].sum() >= MIN_PHOTOS)
    witnesses = photos[graph.public[photos]] if public else photos
    witness_ids = graph.ids[witnesses].tolist()
    eligible = set(witness_ids)
    return Group(
        views=views,
        photo_ids=set(graph.ids[photos].tolist()),
        witness_ids=witness_ids,
        iconic_id=next((pk for pk in [edit.cover_id, *covers, *witness_ids] if pk in eligible), None),
        anchor_id=anchor_of(graph, witnesses),
        public=public,
    )


def _claims(groups: list[Group], edits: list[LandmarkEdit]) -> dict[int, set[int]]:
    """Edits by group number. Each part claims the group most like it, and any group that is mostly its own."""
    holders = defaultdict(list)
    for number, group in enumerate(groups if edits else []):
        for photo_id in group.photo_ids:
            holders[photo_id].append(number)
    claims = defaultdict(set)
    for edit in edits:
        known = Counter(number for photo_id in edit.named for number in holders[photo_id])
        for number, count in known.items():
            if 2 * count > len(groups[number].photo_ids):
                claims[number].add(edit.pk)
        for part in edit.parts:
            shared = Counter(number for photo_id in part for number in holders[photo_id])
            ranked = [(count, -len(groups[number].photo_ids), number) for number, count in shared.items()]
            if ranked and 2 * max(ranked)[0] > sum(bool(holders[photo_id]) for photo_id in part):
                claims[max(ranked)[2]].add(edit.pk)
    return claims


def refresh_landmarks(graph: Graph, *, only: set[int] | None = None) -> None:
    """All of them, or `only` the landmarks of a `Scope`, given the graph of its photos."""
    views, landmarks, edits = ViewCluster.objects.all(), Landmark.objects.all(), LandmarkEdit.objects.all()
    if only is not None:
        views = views.filter(centre__in=id_list(graph.ids.tolist()))
        landmarks, edits = landmarks.filter(pk__in=id_list(only)), edits.filter(pk__in=id_list(only))
    members, rows = defaultdict(list), ViewMember.objects.filter(view__in=views).order_by("photo_id")
    for view_id, photo_id in rows.values_list("view_id", "photo_id").iterator():
        members[view_id].append(photo_id)
    found = _group(graph, list(views.order_by("centre_id", "public")), members)
    with collection_lock():  # or a curator's edit could be overwritten
        before: dict[int, set[int]] = defaultdict(set)
        held = LandmarkPhoto.objects.filter(landmark__in=landmarks)
        for landmark_id, photo_id in held.values_list("landmark_id", "photo_id").iterator():
            before[landmark_id].add(photo_id)
        stored = landmarks.in_bulk()
        groups, edited = apply_edits(found, members, list(edits), graph)
        for pk, group in edited.items():
            save_landmark(stored.pop(pk, Landmark(pk=pk)), group, before.pop(pk, set()))
        heirs = inherit([group.witness_ids for group in groups], [group.public for group in groups], before)
        for number, group in enumerate(groups):
            landmark = stored.pop(heirs[number]) if number in heirs else Landmark()
            save_landmark(landmark, group, before.get(landmark.pk, set()))
        for landmark in stored.values():
            Revision.bump(before[landmark.pk])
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


def _group(graph: Graph, rows: list[ViewCluster], members: dict[int, list[int]]) -> list[Group]:
    views = [FoundView(int(graph.indices(row.centre_id)), graph.indices(members[row.pk]), row.public) for row in rows]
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
    if altered := (landmark.iconic_id, landmark.anchor_id, landmark.public) != values:
        landmark.iconic_id, landmark.anchor_id, landmark.public = values
        landmark.save()
    if group.photo_ids != photos_before:
        landmark.photos.set(group.photo_ids)
    if altered or group.photo_ids != photos_before:
        Revision.bump(group.photo_ids | photos_before)  # so that it is named again
    if strays := [view.pk for view in group.views if view.landmark_id != landmark.pk]:
        ViewCluster.objects.filter(pk__in=strays).update(landmark=landmark)
