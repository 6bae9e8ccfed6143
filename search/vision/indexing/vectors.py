"""Global vectors, grouped into cells so that a large collection need not compare a query with every one."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

MIN_PHOTOS_FOR_CELLS = 2000
PHOTOS_PER_CELL = 16
ITERATIONS = 5


@dataclass(frozen=True, eq=False)
class Vectors:
    exact: NDArray[np.float32]  # (R, D)
    centres: NDArray[np.float32]  # (C, D); none in a small segment
    cells: NDArray[np.int64]  # (R,), or none

    @classmethod
    def build(cls, exact: NDArray[np.float32]) -> Self:
        if len(exact) < MIN_PHOTOS_FOR_CELLS or not exact.size:
            return cls(exact, exact[:0], np.empty(0, np.int64))
        from scipy.cluster.vq import kmeans2

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "One of the clusters is empty")  # which does no harm
            means, _ = kmeans2(exact, len(exact) // PHOTOS_PER_CELL, ITERATIONS, minit="points", rng=0)
        centres = means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-6)
        return cls(exact, centres, (exact @ centres.T).argmax(axis=1))

    def similarity(self, vector: NDArray[np.float32], allowed: NDArray[np.bool_], budget: int) -> NDArray[np.float32]:
        """(R,): exact for the `budget` allowed rows in the nearest cells, and for the rest at most their median."""
        if not len(self.centres) or budget >= len(self.exact):
            return self.exact @ vector
        scores = (self.centres @ vector)[self.cells]
        rows = np.flatnonzero(allowed)
        if len(rows) > budget:
            rows = rows[np.argpartition(-scores[rows], budget)[:budget]]
        exact = self.exact[rows] @ vector
        scores = np.minimum(scores, np.median(exact) if len(exact) else 0)
        scores[rows] = exact
        return np.asarray(scores, np.float32)
