"""Spatial verification (Philbin et al. 2007): a ranking's top is matched by geometry, and what agrees goes first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.lab.matchers import fast_spatial
from search.lab.retrieval.interfaces import Alignment, Bag, Retrieved
from search.vision.kernels import kernel
from search.vision.matching.keypoints import Matcher
from search.vision.matching.ransac import lo_ransac
from search.vision.parameters import MATCHING

SHORTLIST = 200
INLIERS_TO_PROMOTE = 6
SURE_INLIERS = 8  # for a photo's own features to be trusted as more of the same scene
MOST_PAIRS_PER_WORD = 64  # beyond this a word is a texture, whose matches say nothing and cost much


@kernel
def shared_words(a: NDArray[np.int32], b: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every pair of places at which two ascending arrays hold the same word."""
    pairs = np.empty((2, int(np.sqrt(MOST_PAIRS_PER_WORD)) * (len(a) + len(b))), np.intp)
    i = j = count = 0
    while i < len(a) and j < len(b):
        word, first_i, first_j = min(a[i], b[j]), i, j
        while i < len(a) and a[i] == word:
            i += 1
        while j < len(b) and b[j] == word:
            j += 1
        if (i - first_i) * (j - first_j) <= MOST_PAIRS_PER_WORD:
            for here in range(first_i, i):
                for there in range(first_j, j):
                    pairs[0, count], pairs[1, count] = here, there
                    count += 1
    return pairs[0, :count], pairs[1, :count]


def sure_matches(ranking: Retrieved) -> dict[int, Alignment]:
    """The alignments with enough inliers to be trusted, by row, most inliers first."""
    ordered = sorted(ranking.alignments.items(), key=lambda item: -item[1].inliers)
    return {row: alignment for row, alignment in ordered if alignment.inliers >= SURE_INLIERS}


@dataclass(frozen=True, eq=False)
class Verification:
    bags: Sequence[Bag]
    shortlist: int = SHORTLIST

    @property
    def nbytes(self) -> int:
        return sum(bag.nbytes for bag in self.bags)

    def rerank(self, query: Bag, ranking: Retrieved) -> Retrieved:
        """A verified photo scores its inliers. The index's own score, scaled to below 1, settles the rest."""
        scores, alignments = ranking.scores / (1 + ranking.scores.max()), {}
        for row in ranking.rows[: self.shortlist].tolist():
            alignment = self.align(query, self.bags[row], None if ranking.origins is None else ranking.origins[row])
            if alignment.inliers >= INLIERS_TO_PROMOTE:
                scores[row] += alignment.inliers
                alignments[row] = alignment
        return Retrieved(scores, alignments)

    def align(self, query: Bag, photo: Bag, origins: NDArray[np.int32] | None) -> Alignment:
        """Fast spatial matching of the features that share a word. Given origins, only their hypothesis is refined."""
        here, there = shared_words(query.words, photo.words)
        a, b = query.frames[here], photo.frames[there]
        if origins is None:
            homography, inliers = fast_spatial(a, b, MATCHING.max_error)
        else:
            seeds = np.flatnonzero((here == origins[0]) & (there == origins[1]))
            homography, inliers = lo_ransac(a, b, seeds, MATCHING.max_error)
        distinct = set(query.features[here[inliers]].tolist()), set(photo.features[there[inliers]].tolist())
        return Alignment(homography, min(map(len, distinct)))


@dataclass(frozen=True, kw_only=True, eq=False)
class MatcherVerification(Verification):
    """By the photos' own codes, rather than their words."""

    matcher: Matcher

    @property
    def nbytes(self) -> int:
        return sum(len(bag.photo.description.to_bytes()) for bag in self.bags)

    def align(self, query: Bag, photo: Bag, origins: NDArray[np.int32] | None) -> Alignment:
        match = self.matcher(query.photo.description, photo.photo.description)
        return Alignment(match.homography, int(match.inliers.sum()))
