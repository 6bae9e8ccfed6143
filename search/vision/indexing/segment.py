"""A searchable batch of photos, in the shortlist's three channels: global vectors, SIFT and patches."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.indexing.inverted_file import InvertedFile
from search.vision.indexing.vocabulary import Signature, Vocabulary
from search.vision.threads import together

MIN_PHOTOS_FOR_CELLS = 2000
PHOTOS_PER_CELL = 16
ITERATIONS = 5
MAX_SIFT_WORDS = 4096
MAX_PATCH_WORDS = 4096
CODES_PER_WORD = 20
INDEXED_KEYPOINTS = 320  # the strongest; the rest only verify
TRAINING_PHOTOS = 250  # enough to fill the largest vocabularies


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


class Probe(NamedTuple):
    """A query in the terms of one codebook."""

    vector: NDArray[np.float32]
    sift: Signature
    patches: Signature


@dataclass(frozen=True, eq=False)
class Codebook:
    """The vocabularies. A photo described by another model, or by none, takes part by its SIFT alone."""

    model: str
    vector_length: int
    sift: Vocabulary
    patches: Vocabulary

    @classmethod
    def train(cls, photos: Sequence[Description], model: str) -> Self:
        sift = np.concatenate([photo.sift[:INDEXED_KEYPOINTS] for photo in photos])
        patches = np.concatenate([photo.patches[: None if photo.model == model else 0] for photo in photos])
        return cls(
            model,
            max(len(photo.vector) if photo.model == model else 0 for photo in photos),
            Vocabulary.train(sift, min(MAX_SIFT_WORDS, len(sift) // CODES_PER_WORD + 1)),
            Vocabulary.train(patches, min(MAX_PATCH_WORDS, len(patches) // CODES_PER_WORD + 1)),
        )

    def probe(
        self,
        photo: Description,
        sift_weights: NDArray[np.float32] | None = None,
        patch_weights: NDArray[np.float32] | None = None,
        *,
        assignments: int = 1,
    ) -> Probe:
        comparable = photo.model == self.model
        sift, patches = together(
            lambda: self.sift.sign(photo.sift, sift_weights, assignments=assignments),
            lambda: self.patches.sign(
                photo.patches[: None if comparable else 0], patch_weights, assignments=assignments
            ),
        )
        return Probe(photo.vector if comparable else np.zeros(self.vector_length, np.float32), sift, patches)


@dataclass(frozen=True, eq=False)
class Segment:
    ids: NDArray[np.int64]  # (R,)
    vectors: Vectors
    sift: InvertedFile
    patches: InvertedFile

    @classmethod
    def build(cls, ids: Sequence[int], photos: Iterable[Description], codebook: Codebook) -> Self:
        probes = (codebook.probe(replace(photo, sift=photo.sift[:INDEXED_KEYPOINTS])) for photo in photos)
        vectors, sift, patches = zip(*probes, strict=True)
        return cls(
            np.array(ids, np.int64),
            Vectors.build(np.stack(vectors)),
            InvertedFile.build(sift, len(codebook.sift.centres)),
            InvertedFile.build(patches, len(codebook.patches.centres)),
        )

    @classmethod
    def merge(cls, segments: Sequence[Self], keeps: Sequence[NDArray[np.bool_]]) -> Self:
        keep = np.concatenate(keeps)
        return cls(
            np.concatenate([segment.ids for segment in segments])[keep],
            Vectors.build(np.concatenate([segment.vectors.exact for segment in segments])[keep]),
            InvertedFile.merge([segment.sift for segment in segments], keeps),
            InvertedFile.merge([segment.patches for segment in segments], keeps),
        )
