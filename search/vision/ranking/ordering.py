"""The order of the similar photos: verified ones, then whatever query expansion and the matching graph bring near.

Expansion follows Chum et al. 2007, and diffusion Iscen et al. 2017, on the query's neighbourhood only.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.indexing.segment import Probe
from search.vision.indexing.top import top
from search.vision.matching.ransac import project
from search.vision.parameters import DIFFUSING, EXPANDING, ORDERING, SCORING
from search.vision.ranking.catalogue import Catalogue, Hits
from search.vision.ranking.fusion import probability
from search.vision.threads import together

# Given rows, every edge that touches them: (E, 2) rows, and (E,) log-odds.
EdgeSource = Callable[[NDArray[np.intp]], tuple[NDArray[np.intp], NDArray[np.float64]]]


def expand(query: Description, hits: Hits) -> Description:
    """The query's scenery with that of its best matches which projects back inside it, and their mean global vector.

    The inverted file sums the features under each word, which is where they are averaged. The result is for the
    index only: its patches are no longer a grid.
    """
    own, vector = query.scenery, query.vector
    frames, sift, patches = (
        [query.frames[own.keypoint_ids]],
        [query.sift[own.keypoint_ids]],
        [query.patches[own.patch_ids]],
    )
    for k in np.flatnonzero(hits.verified)[: EXPANDING.photos]:
        photo, match = hits.photos[k], hits.matches[k]
        back = np.linalg.pinv(match.homography)
        inside = _lands_inside(back, photo.frames, photo.scenery.keypoint_ids, query)
        inliers = np.isin(inside, match.photo_ids[match.inliers])
        chosen = np.concatenate([inside[inliers], inside[~inliers]])[: EXPANDING.keypoints_each]
        frames.append(np.column_stack([project(back, photo.frames[chosen]), photo.frames[chosen, 2]]))
        sift.append(photo.sift[chosen])
        if query.model and photo.model == query.model:
            inside = _lands_inside(back, photo.patch_centres(), photo.scenery.patch_ids, query)
            patches.append(photo.patches[inside[:: len(inside) // EXPANDING.patches_each + 1]])
            vector = vector + photo.vector
    return dataclasses.replace(
        query,
        frames=np.concatenate(frames),
        sift=np.concatenate(sift),
        patches=np.concatenate(patches),
        vector=vector / max(np.linalg.norm(vector), np.float32(1e-6)),
    )


def _lands_inside(
    back: NDArray[np.float64], points: NDArray[np.float32], ids: NDArray[np.int32], query: Description
) -> NDArray[np.int32]:
    landed = project(back, points[ids])
    return ids[((landed > 0) & (landed < query.extent)).all(axis=1)]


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

    def search_again() -> tuple[Probe, list[NDArray[np.float32]]]:
        probe = catalogue.codebook.probe(expand(query, hits))
        return probe, catalogue.score(probe, allowed)

    spread, second_search = together(
        lambda: diffuse(hits.rows[leads > 0], leads[leads > 0] ** 2, edges_of), search_again
    )
    probe, channels = second_search
    best = (top(channel, max(count, ORDERING.contenders), allowed) for channel in channels)
    rows = np.unique(np.concatenate([hits.rows, spread.rows, *best]))
    vectors, tried, warm = catalogue.vectors(rows), rows.searchsorted(hits.rows), rows.searchsorted(spread.rows)

    merit = ORDERING.vector_weight * ((vectors @ probe.vector).astype(np.float64) - 1) + np.log(ORDERING.cold)
    seen = np.flatnonzero(allowed)
    seen = seen[:: len(seen) // ORDERING.usual_photos + 1]
    for channel in channels[1:]:
        merit += ORDERING.words_weight * (channel[rows] - channel[seen].mean()) / (channel[seen].std() + 1e-9)
    merit[tried] += ORDERING.odds_weight * np.maximum(hits.odds - ORDERING.floor_odds, 0)
    merit[warm] += np.log1p(spread.heat / ORDERING.cold)
    if query.model and query.model == catalogue.codebook.model:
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
