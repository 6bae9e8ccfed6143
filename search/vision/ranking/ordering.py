"""The order of the similar photos: verified ones, then whatever query expansion and the matching graph bring near.

Expansion follows Chum et al. 2007, and diffusion Iscen et al. 2017, on the query's neighbourhood only.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.features.description import Description
from search.vision.indexing.top import top
from search.vision.matching.ransac import project
from search.vision.parameters import DIFFUSING, EXPANDING, ORDERING, SCORING
from search.vision.ranking.catalogue import Catalogue, Hits
from search.vision.ranking.fusion import probability
from search.vision.threads import together

# Given rows, every edge that touches them: (E, 2) rows, and (E,) log-odds.
EdgeSource = Callable[[NDArray[np.intp]], tuple[NDArray[np.intp], NDArray[np.float64]]]


def expanded_vector(query: Description, hits: Hits) -> NDArray[np.float32]:
    """The mean of the query's global vector and those of its best matches."""
    best = (hits.photos[k] for k in np.flatnonzero(hits.verified)[: EXPANDING.photos])
    total = sum((photo.vector for photo in best if photo.model == query.model), query.vector)
    return total / max(np.linalg.norm(total), np.float32(1e-6))


def expanded_sift(query: Description, hits: Hits) -> Codes:
    """The query's scenery, with that of its best matches which projects back inside it.

    The inverted file sums the features under each word, which is where they are averaged.
    """
    codes = [query.sift[query.scenery.keypoint_ids]]
    for k in np.flatnonzero(hits.verified)[: EXPANDING.photos]:
        photo, match = hits.photos[k], hits.matches[k]
        landed = project(np.linalg.pinv(match.homography), photo.frames[photo.scenery.keypoint_ids])
        inside = photo.scenery.keypoint_ids[((landed > 0) & (landed < query.extent)).all(axis=1)]
        inliers = np.isin(inside, match.photo_ids[match.inliers])
        codes.append(photo.sift[np.concatenate([inside[inliers], inside[~inliers]])[: EXPANDING.keypoints_each]])
    return np.concatenate(codes)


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    rows: NDArray[np.intp]  # (T,)
    scores: NDArray[np.float64]  # (T,), falling from at most 1 towards 0; above a half only if verified
    via: dict[int, int]  # for a similar-of-similar, the row that led to it


def rank(
    catalogue: Catalogue, query: Description, hits: Hits, allowed: NDArray[np.bool_], edges_of: EdgeSource, count: int
) -> Ranking:
    """The best `count` allowed rows. There is at least one hit."""
    leads = hits.odds - min(DIFFUSING.seed_odds, hits.odds[0] - DIFFUSING.seed_margin_odds)

    # With the model, searching again by words too would read the index twice, and the order would be no better.
    vector = expanded_vector(query, hits) if catalogue.shares_model(query) else None

    def search_again() -> NDArray[np.float32]:
        if vector is not None:
            return catalogue.similarity(vector, allowed)
        return catalogue.by_sift(catalogue.codebook.sift.sign(expanded_sift(query, hits)), allowed)

    spread, found = together(lambda: diffuse(hits.rows[leads > 0], leads[leads > 0] ** 2, edges_of), search_again)
    rows = np.unique(np.concatenate([hits.rows, spread.rows, top(found, max(count, ORDERING.contenders), allowed)]))
    vectors, tried, warm = catalogue.vectors(rows), rows.searchsorted(hits.rows), rows.searchsorted(spread.rows)

    merit = np.full(len(rows), np.log(ORDERING.cold) - ORDERING.vector_weight)
    if vector is not None:
        merit += ORDERING.vector_weight * (vectors @ vector)
    else:
        usual = found[allowed]
        merit += ORDERING.words_weight * (found[rows] - usual.mean()) / (usual.std() + 1e-9)
    merit[tried] += ORDERING.odds_weight * np.maximum(hits.odds - ORDERING.floor_odds, 0)
    merit[warm] += np.log1p(spread.heat / ORDERING.cold)
    if vector is not None:
        heat = np.zeros(len(rows), np.float32)
        heat[warm] = spread.heat
        near = top(merit, ORDERING.lesson_photos)
        direction = _telling_direction(query.vector, vectors[near], heat[near])
        merit += ORDERING.lesson_weight * (vectors @ direction - direction @ query.vector)

    scores = probability(merit / 3 + 0.5) / 2
    scores[tried[hits.verified]] = probability(hits.odds[hits.verified] / 3)
    order = top(scores, count, allowed[rows])
    return Ranking(rows=rows[order], scores=scores[order], via=_trace(spread, rows[order], hits.rows[hits.verified]))


def _telling_direction(
    query: NDArray[np.float32], vectors: NDArray[np.float32], heat: NDArray[np.float32]
) -> NDArray[np.float32]:
    """What sets the query and the warm photos apart from their cold look-alikes, by ridge regression.

    This is discriminative query expansion (Arandjelović and Zisserman 2012). It reaches views that match nothing.
    """
    centred = np.vstack([vectors, query])
    centred -= centred.mean(axis=0)
    wanted = np.append(np.minimum(heat / ORDERING.full_heat, 1), np.float32(2))
    gram = centred.T @ centred + ORDERING.lesson_ridge * np.eye(len(query), dtype=np.float32)
    return np.asarray(np.linalg.solve(gram, wanted @ centred), np.float32)


def _trace(spread: Diffusion, ranked: NDArray[np.intp], verified: NDArray[np.intp]) -> dict[int, int]:
    """Link each photo to the better-ranked one that leads to it, along sure edges from a verified photo."""
    node_of = {row: node for node, row in enumerate(spread.rows.tolist())}
    reached = np.isin(spread.rows, verified)
    sure = spread.weights * (spread.weights >= DIFFUSING.max_edge_weight)
    via = {}
    for row in ranked.tolist():
        if (node := node_of.get(row)) is not None and not reached[node]:
            inflow = sure[node] * spread.heat * reached
            if inflow.any():
                via[row], reached[node] = int(spread.rows[inflow.argmax()]), True
    return via
