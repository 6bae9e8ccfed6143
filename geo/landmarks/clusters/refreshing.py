"""Brings geo clusters, views and landmarks up to date, redoing only the areas whose photos or matches changed."""

from collections import defaultdict
from contextlib import suppress
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from django.db import IntegrityError, transaction

from geo.landmarks.clusters.graph import Graph, graph_of, load_graph
from geo.landmarks.clusters.groups import refresh_landmarks
from geo.landmarks.clusters.scope import scope_of
from geo.landmarks.clusters.settling import Area, outdated_circles, settle_all, settle_around
from geo.landmarks.clusters.strength import is_strong, strong_edges
from geo.landmarks.clusters.views import Mask, find_views
from geo.models import CentreSearch, GeoCluster, Landmark, ViewCluster, ViewMember
from search.common.chunks import id_list
from search.common.progress import Progress, no_progress
from search.engine.graph import match_photos
from search.jobs.bookmarks import catching_up
from search.models import Revision, collection_lock

FIRST_SHORTLIST = 64
CENTRE = (None, np.eye(3).tolist())  # its own inliers and transform


class CentreMatch(NamedTuple):
    inliers: int
    transform: list[list[float]]  # from the centre


class AreaSearch:
    """`found` holds the matches of every photo searched so far, by index in the area."""

    def __init__(self, area: Graph) -> None:
        self.area = area
        self.found: dict[int, dict[int, CentreMatch]] = {}
        # A number for each photo that changes with any link within two steps of it. It may overflow.
        self._surroundings = area.links @ (area.links @ area.ids + area.ids)

    def __call__(self, centre: int) -> list[int]:
        photo_id, surroundings = int(self.area.ids[centre]), int(self._surroundings[centre])
        search = CentreSearch.objects.filter(centre=photo_id, surroundings=surroundings).first()
        if search is None:
            matches = _searched(photo_id, self.area) | _linked(photo_id)
            rows = [[other, *match] for other, match in matches.items()]
            search = CentreSearch(centre_id=photo_id, surroundings=surroundings, matches=rows)
            search.save()
        members = self.area.indices([other for other, _, _ in search.matches]).tolist()
        self.found[centre] = {
            member: CentreMatch(inliers, transform)
            for member, (_, inliers, transform) in zip(members, search.matches, strict=True)
            if member >= 0
        }
        return list(self.found[centre])


def _searched(photo_id: int, area: Graph) -> dict[int, CentreMatch]:
    """The shortlist grows for as long as most of it matches, so the cost follows the size of the view."""
    top = FIRST_SHORTLIST
    while True:
        found = match_photos(photo_id, area.ids.tolist(), top=top)
        matches = {
            m.photo_id: CentreMatch(m.inliers, m.homography.tolist()) for m in found if is_strong(m.inliers, m.odds)
        }
        if len(matches) < top * 0.75 or top >= len(area.ids):
            return matches
        top *= 3


def _linked(photo_id: int) -> dict[int, CentreMatch]:
    matches = {}
    for edge in strong_edges().touching([photo_id]):
        other, matrix = (edge.b_id, edge.matrix) if edge.a_id == photo_id else (edge.a_id, np.linalg.inv(edge.matrix))
        matches[other] = CentreMatch(edge.inliers, matrix.tolist())
    return matches


def refresh_clusters(progress: Progress = no_progress) -> None:
    # A photo that is removed meanwhile cannot be referred to. Its removal asks for another refresh.
    with suppress(IntegrityError), catching_up("landmarks", resumable=False) as news:
        if news.photo_ids is None:
            areas, graph = settle_all(), load_graph()
            _refresh_views(areas, graph, progress)
            refresh_landmarks(graph)
        elif news.photo_ids:
            _refresh_around(news.photo_ids, progress)


def _refresh_around(changed: set[int], progress: Progress) -> None:
    outdated = outdated_circles(changed)
    affected = changed | _in_views(outdated)
    areas = settle_around(changed, outdated)
    clusters = [area.cluster for area in areas]
    affected |= _in_views(clusters)
    _refresh_views(areas, graph_of({pk for area in areas for pk in area.photo_ids.tolist()}), progress)
    with collection_lock():
        if Landmark.objects.filter(iconic=None, photos=None, edit=None).delete()[0]:  # no photo leads to these
            Revision.bump()
        if scope := scope_of(affected | _in_views(clusters)):
            refresh_landmarks(graph_of(scope.photo_ids), only=scope.landmark_ids)
            return
    refresh_landmarks(load_graph())


def _in_views(clusters: list[GeoCluster]) -> set[int]:
    members = ViewMember.objects.filter(view__area__in=id_list(cluster.pk for cluster in clusters))
    return set(members.values_list("photo", flat=True))


def _refresh_views(areas: list[Area], graph: Graph, progress: Progress) -> None:
    linked = np.diff(graph.links.indptr) > 0
    for done, (area, photo_ids, at_home) in enumerate(areas):
        progress("Finding landmarks", done, len(areas))
        members = graph.indices(photo_ids)
        members, at_home = members[members >= 0], at_home[members >= 0]
        if not area.fingerprint and not linked[members].any():
            continue
        part = graph.part(members)
        if (fingerprint := _fingerprint(part, at_home)) != area.fingerprint:
            area.fingerprint = fingerprint
            _redo_views(area, part, at_home)


def _fingerprint(area: Graph, at_home: Mask) -> str:
    """A digest of the area's linked photos and their links. It is empty if there are none, as for a new area."""
    linked = np.diff(area.links.indptr) > 0
    parts = area.ids[linked], area.public[linked], at_home[linked], area.ids[area.links.indices], area.links.data
    return blake2b(b"".join(part.tobytes() for part in parts), digest_size=16).hexdigest() if linked.any() else ""


def _redo_views(area: GeoCluster, part: Graph, at_home: Mask) -> None:
    search = AreaSearch(part)
    wanted = {}
    for view in find_views(part.links, at_home, part.public, search):
        matches = {int(part.ids[member]): match for member, match in search.found[view.centre].items()}
        wanted[int(part.ids[view.centre]), view.public] = matches
    _save_views(area, wanted)


@transaction.atomic
def _save_views(area: GeoCluster, wanted: dict[tuple[int, bool], dict[int, CentreMatch]]) -> None:
    """`wanted` gives the matches of each centre, by its id and whether its view is public. Equal views are kept."""
    stored: dict[int, dict[int, int | None]] = defaultdict(dict)
    others = ViewMember.objects.filter(view__area=area, inliers__isnull=False)
    for view_id, photo_id, inliers in others.values_list("view_id", "photo_id", "inliers"):
        stored[view_id][photo_id] = inliers
    new = dict(wanted)
    for view in area.views.all():
        key = view.centre_id, view.public
        if key in new and stored[view.pk] == {photo_id: match.inliers for photo_id, match in new[key].items()}:
            del new[key]
        else:
            view.delete()
    views = ViewCluster.objects.bulk_create(
        ViewCluster(area=area, centre_id=centre, public=public) for centre, public in new
    )
    ViewMember.objects.bulk_create(
        ViewMember(view=view, photo_id=photo_id, inliers=inliers, transform=transform)
        for view, matches in zip(views, new.values(), strict=True)
        for photo_id, (inliers, transform) in [(view.centre_id, CENTRE), *matches.items()]
    )
    GeoCluster.objects.filter(pk=area.pk).update(fingerprint=area.fingerprint)
