"""A match is worth only as much as it beats the same feature's matches at other places on the shortlist.

This is Lowe's ratio test, across photos. It silences what is common to the whole collection, whatever that may be.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from search.common.geometry import distance_m
from search.vision.parameters import RIVALRY


def group_places(positions: NDArray[np.float64], vectors: NDArray[np.float32]) -> NDArray[np.intp]:
    """Label each photo with the first one that it shares a place with. Photos with a position come first."""
    apart_m = distance_m(positions[:, None], positions[None])
    same = np.where(
        np.isnan(apart_m), vectors @ vectors.T > RIVALRY.same_place_similarity, apart_m < RIVALRY.same_place_m
    )
    np.fill_diagonal(same, True)
    places = np.full(len(positions), -1, np.intp)
    for k in np.argsort(np.isnan(positions[:, 0]), kind="stable"):
        if places[k] < 0:
            places[(places < 0) & same[k]] = k
    return places


def leads_over_rivals(
    distances: NDArray[np.int32], places: NDArray[np.intp], ceiling: ArrayLike, full: int
) -> NDArray[np.float32]:
    """(K, N) distances give (K, N) from 0 to 1: how far each match is ahead of that feature's rivals."""
    ahead = reach_of_rivals(distances, places, ceiling) - distances.astype(np.float32)
    return np.asarray(np.clip(ahead / np.float32(full), 0, 1))


def reach_of_rivals(distances: NDArray[Any], places: NDArray[np.intp], ceiling: ArrayLike) -> NDArray[np.float32]:
    """(K, N) distances give the (N,) that the rival places reach, at most `ceiling`: what any place would."""
    order = np.argsort(places)
    firsts = np.flatnonzero(np.diff(places[order], prepend=-1))
    by_place = np.sort(np.minimum.reduceat(distances[order], firsts), axis=0)
    if len(by_place) < RIVALRY.min_places:
        return np.full(distances.shape[1], ceiling, np.float32)
    return np.asarray(
        np.minimum(by_place[min(RIVALRY.excused_places, len(by_place) // RIVALRY.min_places)], ceiling), np.float32
    )
