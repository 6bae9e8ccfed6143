"""Places photos through the photos that they match, and the photos that those match.

Two views share fewer points the further apart they were taken. So the strongest links chain the photos in the order
of the walk, and act as springs that string the unplaced ones between the placed. Beyond the last placed photo there
is nothing to pull on the other side, and the walk's line is carried on instead.
"""

from collections.abc import Mapping
from math import hypot
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geo.albums.shots import Method, Placement, placed_at
from search.common.geometry import EARTH_RADIUS_M, distance_m, mean_position, to_position, to_unit_vectors

SHORTCUT_POWER = 6  # how steeply a link slackens when a chain of stronger ones joins the same two photos
MOST_INLIERS = 400  # more only shows that two photos are near copies
STEP_M = 150.0  # a link of N inliers is a step of up to this over the root of N metres, and steps add up
LEAP_M = 3000.0  # now and then it is a distant view and leaps this over N; leaps add as errors do, by squares
LINE_PHOTOS = 6
MIN_LINE_PHOTOS = 4
MIN_LINE_FIT = 0.8  # of the variance
MIN_SHARE = 0.05  # of the strongest pull, for a placed photo to have a say
MAX_SPREAD_M = 500.0  # matches further apart than this show something that travels: a companion, a car, a poster

Array = NDArray[np.float64]
Links = Mapping[int, Mapping[int, int]]  # the ids that each photo matches, and their inliers


def reach_m(inliers: int) -> float:
    """How far apart two matching photos may have been taken."""
    inliers = min(inliers, MOST_INLIERS)
    return hypot(STEP_M / inliers**0.5, LEAP_M / inliers)


def place_by_matches(links: Links, anchors: Mapping[int, Placement]) -> dict[int, Placement]:
    """A placement for each photo that `links` joins to an anchor, unless its anchors contradict one another."""
    keys = [key for key in links if key not in anchors]
    if not anchors or not keys:
        return {}
    from scipy.sparse import csgraph, csr_array

    inliers, fixed = _inliers(links, [*anchors, *keys]), len(anchors)
    lengths = csr_array(inliers)
    lengths.data **= -0.5
    paths, leaps = (
        csgraph.dijkstra(graph, indices=range(fixed), min_only=True)[fixed:] for graph in (lengths, lengths.power(4))
    )
    reaches_m = np.hypot(STEP_M * paths, LEAP_M * np.sqrt(leaps))
    reached = np.flatnonzero(np.isfinite(paths))
    springs = _springs(inliers)[fixed + reached]
    # Where a random walk from each photo first meets an anchor.
    shares = np.linalg.solve(np.diag(springs.sum(axis=1)) - springs[:, fixed + reached], springs[:, :fixed])
    loose = _loose_ends(csgraph.minimum_spanning_tree(lengths), fixed)
    positions = np.array([anchor.position for anchor in anchors.values()])
    radii_m = np.array([anchor.radius_m for anchor in anchors.values()], np.float64)

    placed = {}
    for row, pulls in zip(reached, shares, strict=True):
        placement = _between(pulls, reaches_m[row], positions, radii_m)
        if placement and loose[row]:
            placement = _carried_on(placement, csgraph.dijkstra(lengths, indices=fixed + row)[:fixed], positions)
        if placement:
            placed[keys[row]] = placement
    return placed


def _inliers(links: Links, keys: list[int]) -> Array:
    """(N, N), symmetric. Links to photos that have left the album are dropped."""
    row_of = {key: row for row, key in enumerate(keys)}
    inliers = np.zeros((len(keys), len(keys)))
    for key, others in links.items():
        for other in others.keys() & row_of.keys():
            inliers[row_of[key], row_of[other]] = min(others[other], MOST_INLIERS)
    return np.maximum(inliers, inliers.T)


def _springs(inliers: Array) -> Array:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    # Single linkage gives, for each pair, the weakest link of the strongest chain between them.
    merges = hierarchy.linkage(MOST_INLIERS - squareform(inliers), "single")
    chains = MOST_INLIERS - squareform(hierarchy.cophenet(merges))
    linked = inliers > 0
    springs = np.zeros_like(inliers)
    springs[linked] = np.sqrt(inliers[linked]) * (inliers[linked] / chains[linked]) ** SHORTCUT_POWER
    return springs


def _loose_ends(tree: Any, fixed: int) -> NDArray[np.bool_]:
    """Which of the free photos lie on a branch of the tree that is held by one anchor only."""
    from scipy.sparse import csgraph

    tree = (tree + tree.T).tocsr()
    branches = csgraph.connected_components(tree[fixed:, fixed:])[1]
    held = np.bincount(branches, weights=np.diff(tree[fixed:, :fixed].indptr))
    return np.asarray(held[branches] == 1)


def _between(pulls: Array, reach_m: float, positions: Array, radii_m: Array) -> Placement | None:
    pulling = pulls >= MIN_SHARE * pulls.max()
    weights = pulls[pulling]
    centre = mean_position(positions[pulling], weights)
    spread_m = np.sqrt(np.average(distance_m(centre, positions[pulling]) ** 2, weights=weights))
    radius_m = np.average(radii_m[pulling], weights=weights) + np.hypot(spread_m, reach_m)
    return placed_at(centre, radius_m, Method.MATCH) if spread_m <= MAX_SPREAD_M else None


def _carried_on(placement: Placement, paths: Array, positions: Array) -> Placement:
    """Fit the nearest anchors' positions against path length and, if they lie along a line, read it off at none."""
    nearest = np.argsort(paths)[: min(LINE_PHOTOS, np.isfinite(paths).sum())]
    points = to_unit_vectors(positions[nearest]) * EARTH_RADIUS_M
    along, around = paths[nearest] - paths[nearest].mean(), points - points.mean(axis=0)
    if len(nearest) < MIN_LINE_PHOTOS or not along.any():
        return placement
    slope = along @ around / (along @ along)
    end = to_position(points.mean(axis=0) - slope * paths[nearest].mean())
    straight = (slope @ slope) * (along @ along) > MIN_LINE_FIT * (around**2).sum()
    within = distance_m(end, placement.position) < placement.radius_m
    return placed_at(end, placement.radius_m, Method.MATCH) if straight and within else placement
