"""Global vectors at a byte a number. In a large batch they lie in k-means cells, so that most need not be read."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from search.vision.indexing.top import top
from search.vision.kernels import kernel

MIN_PHOTOS_FOR_CELLS = 2000
PHOTOS_PER_CELL = 16
ITERATIONS = 5
STEP = 1 / 256  # hardly any number of a unit vector is beyond a half


@dataclass(frozen=True, eq=False)
class Vectors:
    exact: NDArray[np.int8]  # (R, D), in steps; version 0.1.0 stored these and the centres as floats
    centres: NDArray[np.int8]  # (C, D); none in a small segment
    cells: NDArray[np.uint16]  # (R,), or none

    @classmethod
    def build(cls, vectors: NDArray[np.float32]) -> Self:
        exact = _in_steps(vectors)
        if len(vectors) < MIN_PHOTOS_FOR_CELLS or not vectors.size:
            return cls(exact, exact[:0], np.empty(0, np.uint16))
        from scipy.cluster.vq import kmeans2

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "One of the clusters is empty")  # which does no harm
            means, _ = kmeans2(vectors, len(vectors) // PHOTOS_PER_CELL, ITERATIONS, minit="points", rng=0)
        centres = means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-6)
        return cls(exact, _in_steps(centres), (vectors @ centres.T).argmax(axis=1).astype(np.uint16))

    @property
    def _step(self) -> np.float32:
        return np.float32(STEP if self.exact.dtype == np.int8 else 1)

    def of(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> NDArray[np.float32]:
        return self.exact[rows] * self._step

    def similarity(self, vector: NDArray[np.float32], rows: NDArray[np.intp]) -> NDArray[np.float32]:
        return _products(self.exact, rows, vector * self._step)

    def similarity_of_cells(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        return _products(self.centres, np.arange(len(self.centres)), vector * self._step)


def similarity_within(
    batches: Sequence[Vectors], vector: NDArray[np.float32], allowed: Sequence[NDArray[np.bool_]], budget: int
) -> NDArray[np.float32]:
    """Through the rows of all the batches. About `budget` allowed rows are compared, and the others score 0."""
    if sum(map(np.count_nonzero, allowed)) > budget:
        allowed = _in_nearest_cells(batches, vector, allowed, budget)
    scores, start = np.zeros(sum(map(len, allowed)), np.float32), 0
    for batch, mask in zip(batches, allowed, strict=True):
        rows = np.flatnonzero(mask)
        scores[start + rows] = batch.similarity(vector, rows)
        start += len(mask)
    return scores


def _in_nearest_cells(
    batches: Sequence[Vectors], vector: NDArray[np.float32], allowed: Sequence[NDArray[np.bool_]], budget: int
) -> list[NDArray[np.bool_]]:
    """The cells of all batches compete, since one batch may hold all the photos of a town. One with none is read."""
    nearness = [batch.similarity_of_cells(vector) for batch in batches]
    sizes = np.concatenate(
        [_sizes(batch.cells, mask, len(batch.centres)) for batch, mask in zip(batches, allowed, strict=True)]
    )
    nearest = top(np.concatenate(nearness), budget, sizes > 0)
    chosen = np.zeros(len(sizes), np.bool_)
    chosen[nearest[: np.cumsum(sizes[nearest]).searchsorted(budget) + 1]] = True
    by_batch = np.split(chosen, np.cumsum([len(each) for each in nearness])[:-1])
    return [
        mask & cells.take(batch.cells) if len(cells) else mask
        for batch, mask, cells in zip(batches, allowed, by_batch, strict=True)
    ]


def _in_steps(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.asarray(np.round(vectors / STEP).clip(-127, 127), np.int8)


@kernel
def _sizes(cells: NDArray[np.uint16], allowed: NDArray[np.bool_], count: int) -> NDArray[np.int32]:
    sizes = np.zeros(count, np.int32)
    for row in range(len(cells)):
        sizes[cells[row]] += allowed[row]
    return sizes


@kernel
def _products(matrix: NDArray[np.int8], rows: NDArray[np.intp], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    products = np.empty(len(rows), np.float32)
    for k in range(len(rows)):
        row, total = matrix[rows[k]], np.float32(0)
        for d in range(len(row)):
            total += np.float32(row[d]) * vector[d]
        products[k] = total
    return products
