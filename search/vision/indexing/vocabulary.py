"""Visual words over binary codes, and the aggregated binary residuals of ASMK (Tolias et al. 2013)."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes, pack_signs, rotation, unpack_signs
from search.vision.kernels import kernel
from search.vision.matching.neighbours import nearest
from search.vision.threads import together

RESIDUAL_BITS = 128
ITERATIONS = 5


class Signature(NamedTuple):
    """One photo as the inverted file sees it: a residual for each word that it holds."""

    words: NDArray[np.int32]  # (K,), ascending
    residuals: Codes  # (K, 2)
    weights: NDArray[np.float32]  # (K,)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    centres: Codes  # (V, W)
    projection: NDArray[np.float32]  # (64 W, RESIDUAL_BITS)
    means: NDArray[np.int8]  # (V, RESIDUAL_BITS): each word's mean after projection, in 32nds

    @classmethod
    def train(cls, codes: Codes, size: int) -> Self:
        """k-means in Hamming space. With no codes there is one word."""
        if not len(codes):
            codes = np.zeros((1, codes.shape[1]), np.uint64)
        generator = np.random.default_rng(0)
        centres = codes[generator.permutation(len(codes))[:size]]
        for _ in range(ITERATIONS):
            halves = together(*(partial(nearest, half, centres, 1) for half in np.array_split(codes, 2)))
            words = np.concatenate([indices[:, 0] for indices, _ in halves])
            means = _mean_signs(codes.view(np.uint8), words, len(centres))
            centres = pack_signs(means)
        projection = rotation(means.shape[1], RESIDUAL_BITS)
        return cls(centres, projection, np.clip(np.round(means @ projection * 32), -127, 127).astype(np.int8))

    def sign(self, codes: Codes, weights: NDArray[np.float32] | None = None, *, assignments: int = 1) -> Signature:
        """Features that share a word are summed into one residual, so a burst of like windows counts once."""
        weights = np.ones(len(codes), np.float32) if weights is None else weights
        codes, weights = codes[weights > 0], weights[weights > 0]
        assigned = nearest(codes, self.centres, min(assignments, len(self.centres)))[0]
        words, slots = np.unique(assigned, return_inverse=True)
        means = self.means[words].astype(np.float32) / np.float32(32)
        sums, heaviest = _aggregate(
            unpack_signs(codes) @ self.projection, weights, slots.reshape(assigned.shape), means
        )
        return Signature(words, pack_signs(sums), heaviest)


@kernel
def _mean_signs(codes: NDArray[np.uint8], words: NDArray[np.int32], size: int) -> NDArray[np.float32]:
    sums, counts = np.zeros((size, codes.shape[1] * 8), np.float32), np.zeros((size, 1), np.float32)
    for i in range(len(codes)):
        total = sums[words[i]]
        counts[words[i], 0] += 1
        for byte in range(codes.shape[1]):
            for bit in range(8):
                total[8 * byte + bit] += ((codes[i, byte] >> (7 - bit)) & 1) * 2 - 1
    # One more than the count, so that a word of one code leaves that code a residual.
    sums /= counts + np.float32(1)
    return sums


@kernel
def _aggregate(
    projected: NDArray[np.float32], weights: NDArray[np.float32], slots: NDArray[np.intp], means: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    sums, heaviest = np.zeros_like(means), np.zeros(len(means), np.float32)
    for i in range(len(slots)):
        for slot in slots[i]:
            heaviest[slot] = max(heaviest[slot], weights[i])
            for bit in range(means.shape[1]):
                sums[slot, bit] += weights[i] * (projected[i, bit] - means[slot, bit])
    return sums, heaviest
