"""Turns several kinds of evidence into one order: first for the shortlist, then for the verified ranking."""

import numpy as np
from numpy.typing import NDArray

from search.vision.parameters import SCORING, SHORTLISTING, PairTerms
from search.vision.ranking.comparison import Cue


def fuse_channels(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The best `count` of (3, R) channel scores, by reciprocal rank. A channel has no say on a photo it scores 0."""
    fused = np.zeros(scores.shape[1])
    depth = min(4 * count, scores.shape[1])
    for weight, channel in zip(SHORTLISTING.channel_weights, scores, strict=True):
        best = top(channel, depth)
        fused[best] += weight / (np.arange(depth) + SHORTLISTING.rank_offset) * (channel[best] != 0)
    return top(fused, count)


def top(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Indices of the highest scores, highest first."""
    best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return best[np.argsort(-scores[best], kind="stable")]


def pair_terms(cues: NDArray[np.float32]) -> NDArray[np.float64]:
    """(K, len(Cue)) cues give the terms of the log-odds, a column for each of `PairTerms`.

    The global vector counts in proportion to how unlike the query other places are. Among tourist photos, which
    differ widely, it decides a great deal and patches little; among street photos, which all look alike, it is the
    other way round.
    """
    patches = np.log1p(cues[:, Cue.PATCHES] / 1.25)
    few_places = cues[:, Cue.PLACES] ** -0.5
    variety = (1 - cues[:, Cue.RIVAL_SIMILARITY]) ** 2
    lead = (cues[:, Cue.SIMILARITY] - cues[:, Cue.RIVAL_SIMILARITY]) * (1 - few_places)
    terms = PairTerms(
        constant=np.ones(len(cues)),
        patches=patches,
        inliers=np.log1p(cues[:, Cue.INLIERS] / 3),
        distinctive_inliers=np.log1p(cues[:, Cue.DISTINCTIVE_INLIERS] / 3),
        agreement=np.log1p(cues[:, Cue.AGREEMENT] / 3),
        patches_among_few=patches * few_places,
        few_places=few_places,
        variety=variety,
        lead_in_variety=lead * variety,
        patches_in_variety=patches * variety,
        lead=lead,
    )
    return np.asarray(np.nan_to_num(np.column_stack(terms)))


def log_odds(cues: NDArray[np.float32]) -> NDArray[np.float64]:
    table = pair_terms(cues)
    sift_only = np.isnan(cues[:, Cue.SIMILARITY])
    return np.asarray(np.where(sift_only, table @ SCORING.by_sift_alone, table @ SCORING.with_model))


def probability(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((1 + np.tanh(odds / 2)) / 2)
