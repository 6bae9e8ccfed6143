"""Turns several kinds of evidence into one order: first for the shortlist, then for the verified ranking."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from search.vision.indexing.top import top
from search.vision.parameters import CHANCE, RIVALRY, SCORING, SHORTLISTING, WEIGHING, PairTerms, Scoring
from search.vision.ranking.comparison import Cue


def fuse_channels(
    scores: Sequence[NDArray[np.float32]], among: NDArray[np.bool_], count: int, scenery: float = 1.0
) -> NDArray[np.intp]:
    """The best `count` by three channels' (R,) scores, by reciprocal rank. A channel has no say on a photo it scores 0.

    The global vector has its say in proportion to the share of `scenery` in the query.
    """
    weights, best = SHORTLISTING.channel_weights, [top(channel, 4 * count, among) for channel in scores]
    rows = np.unique(best)
    fused = np.zeros(len(rows))
    for weight, channel, own in zip(weights._replace(vector=weights.vector * scenery), scores, best, strict=True):
        fused[rows.searchsorted(own)] += weight / (np.arange(len(own)) + SHORTLISTING.rank_offset) * (channel[own] != 0)
    return rows[top(fused, count)]


def pair_terms(cues: NDArray[np.float32]) -> NDArray[np.float64]:
    """(K, len(Cue)) cues give the terms of the log-odds, a column for each of `PairTerms`.

    The global vector counts in proportion to how unlike the query other places are. Among sights, which differ widely,
    it decides a great deal; among streets, which all look alike, next to nothing. It
    cannot leave out the sky or a bus, so it counts only as far as both pictures show scenery.
    """
    variety = 1 - cues[:, Cue.RIVAL_SIMILARITY]
    lead = (cues[:, Cue.SIMILARITY] - cues[:, Cue.RIVAL_SIMILARITY]) * np.minimum(
        cues[:, Cue.SCENERY] / WEIGHING.full_scenery, 1
    )
    terms = PairTerms(
        constant=np.ones(len(cues)),
        patches=np.log1p(cues[:, Cue.PATCHES]),
        inliers=np.log1p(cues[:, Cue.INLIERS] / 3),
        distinctive_inliers=np.log1p(cues[:, Cue.DISTINCTIVE_INLIERS] / 3),
        crowding=np.log(crowding(cues)),
        blocks=np.log1p(cues[:, Cue.BLOCKS] / 3),
        variety=variety,
        lead_in_variety=lead * variety,
    )
    return np.asarray(np.nan_to_num(np.column_stack(terms)))


def crowding(cues: NDArray[np.float32]) -> NDArray[np.float32]:
    """(K,): how many times more than usual other places match, as they do where all are built alike."""
    return np.asarray(np.clip(cues[:, Cue.RIVAL_INLIERS] / RIVALRY.usual_inliers, 1, RIVALRY.max_crowding))


def is_unrivalled(cues: NDArray[np.float32]) -> NDArray[np.bool_]:
    """(K,): nothing shows what chance would give, since there is no rival place and the style is not commonplace."""
    return (cues[:, Cue.PLACES] < RIVALRY.min_places) & ~(cues[:, Cue.RIVAL_SIMILARITY] > CHANCE.familiar_similarity)


def log_odds(cues: NDArray[np.float32], scoring: Scoring = SCORING) -> NDArray[np.float64]:
    table = pair_terms(cues)
    odds = np.where(np.isnan(cues[:, Cue.SIMILARITY]), table @ scoring.by_sift_alone, table @ scoring.with_model)
    beyond_twin = (cues[:, Cue.INLIERS] - CHANCE.twin_inliers) / CHANCE.twin_inliers_spread
    return np.where(is_unrivalled(cues), np.minimum(odds, beyond_twin), odds)


def probability(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((1 + np.tanh(odds / 2)) / 2)
