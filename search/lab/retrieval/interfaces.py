"""What the methods pass to one another: a photo as a bag of words goes to an index, and its ranking to re-rankers."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description


class Described(NamedTuple):
    description: Description
    descriptors: NDArray[np.float32]  # (N, 128): the RootSIFT from which its codes were made


@dataclass(frozen=True, kw_only=True, eq=False)
class Bag:
    """T entries, by ascending word. A softly assigned feature has several. T may be 0."""

    photo: Described  # in whose coordinates the frames are
    frames: NDArray[np.float32]  # (T, 3)
    features: NDArray[np.int32]  # (T,): the entries of one feature share a number
    words: NDArray[np.int32]  # (T,)
    weights: NDArray[np.float32]  # (T,): a feature's add up to 1

    def take(self, entries: NDArray[np.intp]) -> "Bag":
        return Bag(
            photo=self.photo,
            frames=self.frames[entries],
            features=self.features[entries],
            words=self.words[entries],
            weights=self.weights[entries],
        )

    def by_word(self) -> "Bag":
        return self.take(np.argsort(self.words, kind="stable"))

    @property
    def nbytes(self) -> int:
        """The size of what is read to verify a query against this bag."""
        return self.frames.nbytes + self.features.nbytes + self.words.nbytes


class Alignment(NamedTuple):
    homography: NDArray[np.float64]  # (3, 3): from the query to the photo
    inliers: int


@dataclass(frozen=True, eq=False)
class Retrieved:
    scores: NDArray[np.floating]  # (R,); 0 for a photo that was not found
    alignments: dict[int, Alignment] = field(default_factory=dict)  # by row, for photos that geometry verified
    # (R, 2): for each photo found, an entry of the query and one of the photo that the index takes to correspond.
    origins: NDArray[np.int32] | None = None

    @property
    def rows(self) -> NDArray[np.intp]:
        """The rows of the photos found, best first."""
        found = np.flatnonzero(self.scores)
        return found[np.argsort(-self.scores[found], kind="stable")]


class Index(Protocol):
    def search(self, query: Bag) -> Retrieved: ...

    @property
    def nbytes(self) -> int:
        """The size of the part that grows with the photos, so without the vocabulary."""


class Reranker(Protocol):
    def rerank(self, query: Bag, ranking: Retrieved) -> Retrieved: ...

    @property
    def nbytes(self) -> int:
        """The size of what it reads besides the index."""
