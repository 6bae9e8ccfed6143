"""Searches for each centre's matches in its geo cluster, and remembers the results."""

from typing import NamedTuple

import numpy as np
from django.db.models import Q

from geo.clusters.graph import Graph, is_strong, strong_edges
from geo.models import CentreSearch
from search.engine.matching import match_photos

FIRST_SHORTLIST = 64


class Match(NamedTuple):
    inliers: int
    transform: list[list[float]]  # from the centre


class AreaSearch:
    """`found` holds the matches of every photo searched so far, by index in the area."""

    def __init__(self, area: Graph) -> None:
        self.area = area
        self.found: dict[int, dict[int, Match]] = {}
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
            member: Match(inliers, transform)
            for member, (_, inliers, transform) in zip(members, search.matches, strict=True)
            if member >= 0
        }
        return list(self.found[centre])


def _searched(photo_id: int, area: Graph) -> dict[int, Match]:
    """The shortlist grows for as long as most of it matches, so the cost follows the size of the view."""
    top = FIRST_SHORTLIST
    while True:
        found = match_photos(photo_id, area.ids.tolist(), top=top)
        matches = {m.photo_id: Match(m.inliers, m.homography.tolist()) for m in found if is_strong(m)}
        if len(matches) < top * 0.75 or top >= len(area.ids):
            return matches
        top *= 3


def _linked(photo_id: int) -> dict[int, Match]:
    matches = {}
    for edge in strong_edges().filter(Q(a=photo_id) | Q(b=photo_id)):
        other, matrix = (edge.b_id, edge.matrix) if edge.a_id == photo_id else (edge.a_id, np.linalg.inv(edge.matrix))
        matches[other] = Match(edge.inliers, matrix.tolist())
    return matches
