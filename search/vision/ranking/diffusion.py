"""Diffusion over the matching graph (Iscen et al. 2017), on the query's neighbourhood only."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.vision.parameters import DIFFUSING, SCORING
from search.vision.ranking.fusion import top

# Given rows, every edge that touches them: (E, 2) rows, and (E,) log-odds.
EdgeSource = Callable[[NDArray[np.intp]], tuple[NDArray[np.intp], NDArray[np.float64]]]


@dataclass(frozen=True, eq=False)
class Diffusion:
    rows: NDArray[np.intp]  # (N,)
    heat: NDArray[np.float64]  # (N,), the warmest being 1
    weights: NDArray[np.float64]  # (N, N)


def diffuse(seeds: NDArray[np.intp], strengths: NDArray[np.float64], edges_of: EdgeSource) -> Diffusion:
    """Spread positive `strengths` from at least one seed."""
    rows, ends, odds = _neighbourhood(seeds, edges_of)
    order = np.argsort(rows)
    a, b = order[np.searchsorted(rows, ends.T, sorter=order)]
    weights = np.zeros((len(rows), len(rows)))
    weights[a, b] = weights[b, a] = np.clip(odds - SCORING.plausible_odds, 0, DIFFUSING.max_edge_weight)
    scale = 1 / np.sqrt(weights.sum(axis=1) + 1e-9)
    start = np.pad(strengths, (0, len(rows) - len(seeds)))
    heat = np.linalg.solve(np.eye(len(rows)) - DIFFUSING.onward_chance * scale[:, None] * weights * scale, start)
    return Diffusion(rows, heat / heat.max(), weights)


def _neighbourhood(
    seeds: NDArray[np.intp], edges_of: EdgeSource
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """The seeds and then their best-connected surroundings, with the edges met among them."""
    rows, frontier, met = seeds, seeds, []
    for _ in range(DIFFUSING.hops):
        ends, odds = edges_of(frontier)
        met.append((ends, odds))
        fresh, links = np.unique(ends[~np.isin(ends, rows)], return_counts=True)
        frontier = fresh[top(links.astype(np.float64), max(DIFFUSING.max_photos - len(rows), 0))]
        if not len(frontier):
            break
        rows = np.concatenate([rows, frontier])
    ends, odds = (np.concatenate(column) for column in zip(*met, strict=True))
    within = np.isin(ends, rows).all(axis=1)
    return rows, ends[within], odds[within]
