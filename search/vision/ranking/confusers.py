"""Confusers (Knopp et al. 2010): features that match well in look-alike photos of other places.

In one collection, railings, plane trees or a watermark are found everywhere. How near a feature's best match is in
far-away photos is a free label, and a linear fit from code to label carries it over to any query.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes, by_byte, unpack_signs
from search.vision.features.description import PATCH_BITS, SIFT_BITS, Description
from search.vision.kernels import kernel
from search.vision.matching.neighbours import nearest
from search.vision.threads import together

CLOSEST = 3  # far-away photos whose distances are averaged, so that one wrong geotag does little
RIDGE = 100.0
MIN_PHOTOS = 30
SIFT_STRIDE = 4  # a quarter of the SIFT features is plenty for 256 coefficients


@dataclass(frozen=True, eq=False)
class Confusers:
    direction: NDArray[np.float32]  # (bits,), towards distinctive codes and scaled to unit spread; 0 if not learnt

    def weigh(self, codes: Codes) -> NDArray[np.float32]:
        """(N,) weights whose mean square is 1: near 0 for a sure confuser, and all 1 when nothing is known."""
        return _weigh(codes.view(np.uint8), self._by_byte)

    @cached_property
    def _by_byte(self) -> NDArray[np.float32]:
        return by_byte(self.direction)


@dataclass(frozen=True, eq=False)
class PhotoConfusers:
    model: str
    sift: Confusers
    patches: Confusers

    @classmethod
    def learn(cls, examples: Iterable[tuple[Description, Sequence[Description]]], model: str) -> Self:
        """Each example is a photo, and look-alike photos of other places. With none, every weight is 1."""
        sift, patches = _Fit(SIFT_BITS), _Fit(PATCH_BITS)

        def add_patches(photo: Description, elsewhere: Sequence[Description]) -> None:
            if photo.model == model:
                own, *others = (
                    each.patches[each.scenery.patch_ids] for each in (photo, *elsewhere) if each.model == model
                )
                patches.add(own, others)

        for photo, elsewhere in examples:
            add_sift = partial(sift.add, photo.sift[::SIFT_STRIDE].copy(), [other.sift for other in elsewhere])
            together(add_sift, partial(add_patches, photo, elsewhere))
        return cls(model, sift.solve(), patches.solve())

    def weigh_patches(self, photo: Description) -> NDArray[np.float32]:
        """(P,): the scenery's weights, lowered where it is like that of other places and raised where it is not."""
        weights, ids = photo.scenery.patch_weights.copy(), photo.scenery.patch_ids
        if photo.model == self.model:
            weights[ids] *= self.patches.weigh(photo.patches[ids])
        return weights


class _Fit:
    """Ridge regression, gathered a photo at a time."""

    def __init__(self, bits: int) -> None:
        self.gram, self.moment, self.total = np.zeros((bits, bits)), np.zeros(bits), np.zeros(bits)
        self.photos, self.count, self.label_sum = 0, 0, 0.0

    def add(self, codes: Codes, elsewhere: Sequence[Codes]) -> None:
        distances = [nearest(codes, other, 1)[1][:, 0] for other in elsewhere if len(other)]
        if len(codes) and len(distances) >= 2 * CLOSEST:
            labels, signs = np.sort(distances, axis=0)[:CLOSEST].mean(axis=0), unpack_signs(codes)
            self.gram += signs.T @ signs
            self.moment += labels @ signs
            self.total += signs.sum(axis=0)
            self.label_sum += labels.sum()
            self.count += len(codes)
            self.photos += 1

    def solve(self) -> Confusers:
        if self.photos < MIN_PHOTOS:
            return Confusers(np.zeros(len(self.gram), np.float32))
        centred = self.moment - self.total * self.label_sum / self.count
        direction = np.linalg.solve(self.gram + RIDGE * np.eye(len(self.gram)), centred)
        spread = np.sqrt(direction @ self.gram @ direction / self.count)
        return Confusers((direction / max(spread, 1e-6)).astype(np.float32))


@kernel
def _weigh(codes: NDArray[np.uint8], table: NDArray[np.float32]) -> NDArray[np.float32]:
    weights = np.empty(len(codes), np.float32)
    for i in range(len(codes)):
        product = np.float32(0)
        for byte in range(codes.shape[1]):
            product += table[byte, codes[i, byte]]
        weights[i] = 1 / (1 + np.exp(np.float32(-2) * product))
    weights *= np.sqrt(np.float32(len(weights)) / (weights * weights).sum())
    return weights
