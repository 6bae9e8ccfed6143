"""A searchable batch of photos, in the shortlist's three channels: global vectors, SIFT and patches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.features.description import Description
from search.vision.indexing.inverted_file import InvertedFile
from search.vision.indexing.vectors import Vectors
from search.vision.indexing.vocabulary import Signature, Vocabulary
from search.vision.threads import together

MAX_SIFT_WORDS = 16384
MAX_PATCH_WORDS = 4096
CODES_PER_WORD = 20
INDEXED_KEYPOINTS = 256  # the strongest; the rest only verify
LEAST_TRAINING_PHOTOS, MOST_TRAINING_PHOTOS = 250, 1500  # the most fill the largest vocabularies


def training_sample(photos: int) -> NDArray[np.intp]:
    """Which of so many to learn words from. A large collection needs more words, so that each has few postings."""
    count = min(max(photos // 10, LEAST_TRAINING_PHOTOS), MOST_TRAINING_PHOTOS)
    return np.random.default_rng(0).permutation(photos)[:count]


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
        sift, patches = map(np.concatenate, zip(*(_indexed_codes(photo, model) for photo in photos), strict=True))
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
        patches = photo.patches[: None if photo.model == self.model else 0]
        by_sift, by_patches = together(
            lambda: self.sift.sign(photo.sift, sift_weights, assignments=assignments),
            lambda: self.patches.sign(patches, patch_weights if len(patches) else None, assignments=assignments),
        )
        return Probe(self._vector(photo), by_sift, by_patches)

    def entry(self, photo: Description) -> Probe:
        """What the index keeps of a photo."""
        sift, patches = _indexed_codes(photo, self.model)
        by_sift, by_patches = together(lambda: self.sift.sign(sift), lambda: self.patches.sign(patches))
        return Probe(self._vector(photo), by_sift, by_patches)

    def _vector(self, photo: Description) -> NDArray[np.float32]:
        return photo.vector if photo.model == self.model else np.zeros(self.vector_length, np.float32)


def _indexed_codes(photo: Description, model: str) -> tuple[Codes, Codes]:
    """SIFT's and the patches'. Only scenery, since a query asks for nothing else."""
    scenery = photo.scenery
    patch_ids = scenery.patch_ids[: None if photo.model == model else 0]
    return photo.sift[scenery.keypoint_ids[:INDEXED_KEYPOINTS]], photo.patches[patch_ids]


@dataclass(frozen=True, eq=False)
class Segment:
    ids: NDArray[np.int64]  # (R,)
    vectors: Vectors
    sift: InvertedFile
    patches: InvertedFile

    @classmethod
    def build(cls, photos: Iterable[tuple[int, Description]], codebook: Codebook) -> Self | None:
        """From ids with their photos, which are not kept in memory. None if there is none."""
        entries = {photo_id: codebook.entry(photo) for photo_id, photo in photos}
        if not entries:
            return None
        vectors, sift, patches = zip(*entries.values(), strict=True)
        return cls(
            np.array(list(entries), np.int64),
            Vectors.build(np.stack(vectors)),
            InvertedFile.build(sift, len(codebook.sift.centres)),
            InvertedFile.build(patches, len(codebook.patches.centres)),
        )

    @classmethod
    def merge(cls, segments: Sequence[Self], keeps: Sequence[NDArray[np.bool_]]) -> Self:
        kept = list(zip(segments, keeps, strict=True))
        return cls(
            np.concatenate([segment.ids[keep] for segment, keep in kept]),
            Vectors.build(np.concatenate([segment.vectors.of(keep) for segment, keep in kept])),
            InvertedFile.merge([segment.sift for segment in segments], keeps),
            InvertedFile.merge([segment.patches for segment in segments], keeps),
        )
