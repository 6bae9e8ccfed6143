"""Turns several kinds of evidence into one order: first for the shortlist, then for the verified ranking."""

import numpy as np
from numpy.typing import NDArray

from search.vision.parameters import CHANCE, RIVALRY, SCORING, SHORTLISTING, WEIGHING, PairTerms, Scoring
from search.vision.ranking.comparison import Cue

_MANY, _GROUP = 20_000, 8  # of many scores, `top` first takes the maximum of each group


def fuse_channels(scores: NDArray[np.float32], count: int, scenery: float = 1.0) -> NDArray[np.intp]:
    """The best `count` of (3, R) channel scores, by reciprocal rank. A channel has no say on a photo it scores 0.

    The global vector has its say in proportion to the share of `scenery` in the query.
    """
    fused = np.zeros(scores.shape[1])
    depth = min(4 * count, scores.shape[1])
    weights = SHORTLISTING.channel_weights
    for weight, channel in zip(weights._replace(vector=weights.vector * scenery), scores, strict=True):
        best = top(channel, depth)
        fused[best] += weight / (np.arange(depth) + SHORTLISTING.rank_offset) * (channel[best] != 0)
    return top(fused, count)


def top(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Indices of the highest scores, highest first."""
    if len(scores) > _MANY and 0 < count < len(scores) // _GROUP**2:
        # They all lie in the `count` groups with the highest maxima, or in the few that are left over.
        groups = len(scores) // _GROUP
        maxima = scores[: groups * _GROUP].reshape(_GROUP, groups).max(axis=0)
        likely = (top(maxima, count) + groups * np.arange(_GROUP)[:, None]).ravel()
        likely = np.concatenate([likely, np.arange(groups * _GROUP, len(scores))])
        return likely[top(scores[likely], count)]
    best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return best[np.argsort(-scores[best], kind="stable")]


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
