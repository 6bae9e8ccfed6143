"""An inverted file of binary residuals, scored by ASMK's selective kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.indexing.vocabulary import RESIDUAL_BITS, Signature
from search.vision.kernels import kernel, popcount

# By Hamming distance: only residuals that are much alike count.
SELECTIVITY = (np.maximum(1 - 2 * np.arange(RESIDUAL_BITS + 1) / RESIDUAL_BITS, 0) ** 3).astype(np.float32)
PADDING = np.float32(30)  # stops a photo with a handful of features from winning on one chance match


@dataclass(frozen=True, eq=False)
class InvertedFile:
    starts: NDArray[np.int32]  # (V + 1,): where each word's postings begin
    rows: NDArray[np.unsignedinteger]  # (T,): the photo of each posting, in 16 bits where that is enough
    residuals: Codes  # (T, 2)
    lengths: NDArray[np.uint16]  # (R,): postings of each photo

    @classmethod
    def build(cls, signatures: Sequence[Signature], size: int) -> Self:
        """Index at least one photo, under a vocabulary of `size` words."""
        rows = np.repeat(np.arange(len(signatures)), [len(signature.words) for signature in signatures])
        words = np.concatenate([signature.words for signature in signatures])
        residuals = np.concatenate([signature.residuals for signature in signatures])
        return cls._from_postings(words, rows, residuals, size=size, photos=len(signatures))

    @classmethod
    def merge(cls, files: Sequence[Self], keeps: Sequence[NDArray[np.bool_]]) -> Self:
        """One file of the rows to keep, in their order."""
        size, photos = len(files[0].starts) - 1, 0
        words, rows, residuals = [], [], []
        for file, keep in zip(files, keeps, strict=True):
            kept = keep[file.rows]
            words.append(np.repeat(np.arange(size, dtype=np.int32), np.diff(file.starts))[kept])
            rows.append((np.cumsum(keep) - 1 + photos)[file.rows[kept]])
            residuals.append(file.residuals[kept])
            photos += int(keep.sum())
        joined = np.concatenate(words), np.concatenate(rows), np.concatenate(residuals)
        return cls._from_postings(*joined, size=size, photos=photos)

    @classmethod
    def _from_postings(
        cls, words: NDArray[np.int32], rows: NDArray[np.int64], residuals: Codes, *, size: int, photos: int
    ) -> Self:
        order = np.argsort(words, kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(words, minlength=size))]).astype(np.int32)
        lengths = np.bincount(rows, minlength=photos).astype(np.uint16)
        kind = np.uint16 if photos <= 1 << 16 else np.uint32
        return cls(starts, rows[order].astype(kind), residuals[order], lengths)


def score_within(
    files: Sequence[InvertedFile], query: Signature, allowed: Sequence[NDArray[np.bool_]], budget: int
) -> NDArray[np.float32]:
    """Similarities through the rows of all the files, reading at most `budget` postings.

    The words left out are the commonest and least weighty, which cost most and say least. A file with no allowed row is
    not read, and scores 0.
    """
    scores = np.zeros(sum(map(len, allowed)), np.float32)
    by_file = np.split(scores, np.cumsum([len(mask) for mask in allowed])[:-1])
    wanted = [(file, own) for file, own, mask in zip(files, by_file, allowed, strict=True) if mask.any()]
    if sum(len(file.rows) for file, _ in wanted) > budget:
        costs = np.sum(
            [file.starts[1:].take(query.words) - file.starts.take(query.words) for file, _ in wanted], axis=0
        )
        order = np.argsort(-query.weights / (costs + 1))
        kept = np.sort(order[np.cumsum(costs[order]) <= budget])
        query = Signature(query.words[kept], query.residuals[kept], query.weights[kept])
    for file, own in wanted:
        _vote(file.starts, file.rows, file.residuals, file.lengths, *query, own)
    return scores


@kernel
def _vote(
    starts: NDArray[np.int32],
    rows: NDArray[np.unsignedinteger],
    stored: Codes,
    lengths: NDArray[np.uint16],
    words: NDArray[np.int32],
    residuals: Codes,
    weights: NDArray[np.float32],
    votes: NDArray[np.float32],
) -> None:
    for k, word in enumerate(words):
        low, high, weight = residuals[k, 0], residuals[k, 1], weights[k]
        # Unsigned, or numba would check each index for counting from the end.
        for posting in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
            distance = popcount(low ^ stored[posting, 0]) + popcount(high ^ stored[posting, 1])
            votes[rows[posting]] += weight * SELECTIVITY[np.uint64(distance)]
    own = weights.sum() + PADDING
    for row in range(len(votes)):
        votes[row] /= np.sqrt((np.float32(lengths[row]) + PADDING) * own)
