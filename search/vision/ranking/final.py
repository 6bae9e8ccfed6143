"""The final ranking: verified photos, then whatever expansion and the matching graph bring near."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.vision.catalogue import Catalogue, Hits
from search.vision.features.description import Description
from search.vision.parameters import DIFFUSING, ORDERING, SCORING
from search.vision.ranking.diffusion import Diffusion, EdgeSource, diffuse
from search.vision.ranking.expansion import expand
from search.vision.ranking.fusion import probability, top
from search.vision.threads import together


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    rows: NDArray[np.intp]  # (T,)
    scores: NDArray[np.float64]  # (T,), falling from at most 1 towards 0; above a half only if verified
    via: dict[int, int]  # for a similar-of-similar, the row that led to it


def rank(
    catalogue: Catalogue, query: Description, hits: Hits, allowed: NDArray[np.bool_], edges_of: EdgeSource, count: int
) -> Ranking:
    """The best `count` allowed rows. There is at least one hit."""
    leads = hits.odds - min(SCORING.verified_odds, hits.odds[0] - DIFFUSING.seed_margin_odds)
    spread, channels = together(
        lambda: diffuse(hits.rows[leads > 0], leads[leads > 0] ** 2, edges_of),
        lambda: catalogue.score(catalogue.codebook.probe(expand(query, hits)), allowed),
    )
    by_vector, *by_words = channels
    merit = ORDERING.vector_weight * (by_vector.astype(np.float64) - 1) + np.log(ORDERING.cold)
    for channel in by_words:
        merit += ORDERING.words_weight * (channel - channel[allowed].mean()) / (channel[allowed].std() + 1e-9)
    merit[hits.rows] += ORDERING.odds_weight * np.maximum(hits.odds - ORDERING.floor_odds, 0)
    merit[spread.rows] += np.log1p(spread.heat / ORDERING.cold)

    scores = probability(merit / 3 + 0.5) / 2
    verified = hits.rows[hits.verified]
    scores[verified] = probability(hits.odds[hits.verified] / 3)
    rows = np.flatnonzero(allowed)[top(scores[allowed], count)]
    return Ranking(rows=rows, scores=scores[rows], via=_trace(spread, rows, verified))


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
