"""View clusters: an overlapping cover of one area's photos by centres that match each of their members."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from search.vision.scenes.kvq import cluster_of, cover

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]


class View(NamedTuple):
    centre: int
    members: Indices  # ascending, with the centre
    public: bool  # the public photos alone give this view


def find_views(links: csr_array, at_home: Mask, public: Mask, search: Callable[[int], Iterable[int]]) -> list[View]:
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
    return [View(centre, members(centre), True) for centre in shown] + [View(c, members(c), False) for c in hidden]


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
