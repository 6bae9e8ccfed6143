"""Groups the views that share a subject."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, diags_array

from geo.landmarks.clusters.areas import RADIUS_M
from geo.landmarks.clusters.views import Mask, View, incidence
from search.common.geometry import distance_m
from search.vision.scenes.kvq import cluster_of, cover

MIN_SHARE = 0.5  # of a view's photos that are in the leading view, or match enough that are
MIN_WITNESSES = 2  # so that one stray member does not bring its own subject along


def group_views(views: list[View], links: csr_array, positions: NDArray[np.float64], public: Mask) -> list[list[int]]:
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
        leaders = free[cover(reach[free][:, free])].tolist()
        groups |= {leader: [leader] for leader in leaders}
        left[leaders] = False
        _follow(groups, leaders, reach, left, layer)
    return list(groups.values())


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
