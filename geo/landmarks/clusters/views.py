"""View clusters, and the groups of them that share a subject.

A view is a centre photo with the photos that match it. An area's views cover its photos, and may overlap.
"""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from geo.landmarks.clusters.areas import RADIUS_M
from search.common.geometry import distance_m
from search.vision.scenes.kvq import cluster_of, cover

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]

# For one view to join another's group.
MIN_SHARE = 0.5  # of a view's photos that are in the leading view, or match enough that are
MIN_WITNESSES = 2  # so that one stray member does not bring its own subject along


class FoundView(NamedTuple):
    centre: int
    members: Indices  # ascending, with the centre
    public: bool  # the public photos alone give this view


def find_views(
    links: csr_array, at_home: Mask, public: Mask, search: Callable[[int], Iterable[int]]
) -> list[FoundView]:
    """Cover the photos that are at home here and match another.

    `links` holds the matching graph's (N, N) inliers, and `search` finds a photo's matches in the whole area. Public
    photos are covered first and by themselves, so that private ones change nothing that a visitor sees.
    """

    @cache
    def members(centre: int) -> Indices:
        return np.unique(np.array([centre, *cluster_of(links, centre), *search(centre)], np.int64))

    shown = _cover(links, at_home & public, at_home & public & (links @ public > 0), members)
    left = at_home & (np.diff(links.indptr) > 0)
    for centre in shown:
        left[members(centre)] = False
    hidden = _cover(links, at_home, left, members)
    return [FoundView(centre, members(centre), True) for centre in shown] + [
        FoundView(c, members(c), False) for c in hidden
    ]


def incidence(rows: list[Indices], width: int) -> csr_array:
    """A (len(rows), width) matrix with ones at each row's indices."""
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.concatenate([np.empty(0, np.int64), *rows])
    return csr_array((np.ones(len(columns), np.int32), columns, starts), shape=(len(rows), width))


def _cover(links: csr_array, eligible: Mask, wanted: Mask, members: Callable[[int], Indices]) -> list[int]:
    reach = csr_array(links + incidence(list(np.arange(len(wanted))[:, None]), len(wanted)))
    candidates, left = np.flatnonzero(eligible), wanted.copy()
    # Of photos that match the same others, the one with most inliers stands in the middle of them.
    candidates = candidates[np.argsort(-(links @ wanted)[candidates], kind="stable")]
    searched: list[int] = []
    # The graph holds only each photo's nearest matches, so it splits a much-photographed view. One search mends
    # that, and the first round passes over the centres that it finds; the second picks up whatever they left.
    for first_round in (True, False):
        for centre in candidates[cover(reach[candidates][:, left])].tolist():
            if left[centre] if first_round else left[cluster_of(reach, centre)].any():
                searched.append(centre)
                left[members(centre)] = False
    found = incidence([members(centre) for centre in searched], len(wanted))
    return [searched[row] for row in cover(found[:, wanted])]


def group_views(
    views: list[FoundView], links: csr_array, positions: NDArray[np.float64], public: Mask
) -> list[list[int]]:
    """Indices of views, each group's leader first. `positions` is (N, 2), NaN where unknown.

    A view is compared with the leader alone, never with another follower, so a street cannot chain into one group.
    Public views are grouped first, on the evidence of public photos.
    """
    members = incidence([view.members for view in views], len(public))
    centres = positions[[view.centre for view in views]]
    shown = np.array([view.public for view in views], bool)
    groups: dict[int, list[int]] = {}
    left = np.ones(len(views), bool)
    for evidence, layer in ((csr_array(members @ diags_array(public, dtype=np.int32)), shown), (members, ~shown)):
        reach = _shared_subjects(evidence, links, centres)
        _follow(groups, list(groups), reach, left, layer)
        free = np.flatnonzero(left & layer)
        leaders = free[_leaders(reach[free][:, free])].tolist()
        groups |= {leader: [leader] for leader in leaders}
        left[leaders] = False
        _follow(groups, leaders, reach, left, layer)
    return list(groups.values())


def _leaders(reach: csr_array) -> Indices:
    """Each connected part is covered by itself, so the result is the same whatever else is grouped with it."""
    part_of = connected_components(reach, directed=False)[1]
    order = np.argsort(part_of, kind="stable")
    blocks, chosen = reach[order][:, order], [order[:0]]
    for start, end in pairwise([0, *np.cumsum(np.bincount(part_of)).tolist()]):
        chosen.append(order[start:end] if end - start == 1 else order[start + cover(blocks[start:end, start:end])])
    return np.concatenate(chosen)


def _follow(groups: dict[int, list[int]], leaders: list[int], reach: csr_array, left: Mask, layer: Mask) -> None:
    for leader in leaders:
        reached = cluster_of(reach, leader)
        followers = np.sort(reached[left[reached] & layer[reached]])
        groups[leader] += followers.tolist()
        left[followers] = False


def _shared_subjects(members: csr_array, links: csr_array, centres: NDArray[np.float64]) -> csr_array:
    """(V, V): the row's view could lead the column's."""
    witnesses = MIN_WITNESSES * members + members @ (links > 0)
    surroundings = csr_array(witnesses >= MIN_WITNESSES, dtype=np.int32)
    shared = coo_array(surroundings @ members.T)
    leader, follower = shared.coords
    # Replicas look alike in different towns. A view with no position may follow, but not lead, a placed one.
    together = (distance_m(centres[leader], centres[follower]) <= RADIUS_M) | np.isnan(centres[follower, 0])
    kept = together & (shared.data >= MIN_SHARE * members.sum(axis=1)[follower])
    return csr_array((np.ones(kept.sum(), bool), (leader[kept], follower[kept])), shape=shared.shape)
