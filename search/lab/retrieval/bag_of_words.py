"""An inverted file of visual words scored by tf-idf (Sivic and Zisserman 2003), and two ways to sift its votes.

Hamming embedding and weak geometric consistency follow Jégou et al. 2008.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.lab.retrieval.interfaces import Bag, Retrieved
from search.vision.features.codes import pack_signs, rotation

BITS = 64
MAX_DISTANCE_BITS = 24
STEPS_PER_OCTAVE = 4
STEPS = 32  # of scale, upwards from the smallest
SMALLEST = 2.0**-10  # in longer sides


class Votes(NamedTuple):
    """One for each entry of the query and posting that share a word. All are (M,)."""

    entries: NDArray[np.intp]
    postings: NDArray[np.intp]
    weights: NDArray[np.floating]  # a photo's add up to its score


def spans(starts: NDArray[np.integer], ends: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every position in each of (N,) ranges: which range it is in, and the position."""
    lengths = ends - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (ends - lengths.cumsum())[owners]


def as_postings(bags: Sequence[Bag], values: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Each bag's (T, ...) values, all in the order of the inverted file."""
    return np.concatenate(list(values))[np.argsort(np.concatenate([bag.words for bag in bags]), kind="stable")]


class BagOfWords:
    def __init__(self, bags: Sequence[Bag], size: int) -> None:
        """Index at least one photo, under a vocabulary of `size` words."""
        self.photos = len(bags)
        holders = np.bincount(np.concatenate([np.unique(bag.words) for bag in bags]), minlength=size)
        # One more than the photos, so that a word held by all of a very small collection still counts a little.
        self.idf = np.log((len(bags) + 1) / np.maximum(holders, 1)).astype(np.float32)
        self.starts = np.cumsum([0, *np.bincount(np.concatenate([bag.words for bag in bags]), minlength=size)])
        self.rows = as_postings(bags, (np.full(len(bag.words), row, np.uint32) for row, bag in enumerate(bags)))
        self.weights = as_postings(bags, map(self._unit_weights, bags))

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.weights.nbytes

    def votes(self, query: Bag) -> Votes:
        entries, postings = spans(self.starts[query.words], self.starts[query.words + 1])
        return Votes(entries, postings, self._unit_weights(query)[entries] * self.weights[postings])

    def search(self, query: Bag) -> Retrieved:
        votes = self.votes(query)
        return Retrieved(np.bincount(self.rows[votes.postings], votes.weights, self.photos).astype(np.float64))

    def _unit_weights(self, bag: Bag) -> NDArray[np.float32]:
        """(T,): each entry's part of the bag's tf-idf vector, which has length 1."""
        weights = bag.weights * self.idf[bag.words]
        vector = np.bincount(np.unique(bag.words, return_inverse=True)[1], weights)
        return np.asarray(weights / np.linalg.norm(vector), np.float32)


class HammingEmbedding(BagOfWords):
    def __init__(self, bags: Sequence[Bag], size: int) -> None:
        super().__init__(bags, size)
        projected = as_postings(bags, map(_project, bags))
        # Each word's own medians, so that every bit splits its features in half.
        self.medians = np.zeros((size, BITS), np.float32)
        for word in np.flatnonzero(np.diff(self.starts)):
            members = projected[self.starts[word] : self.starts[word + 1]]
            self.medians[word] = np.median(members, axis=0)
            members -= self.medians[word]
        self.codes = pack_signs(projected)[:, 0]

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.codes.nbytes

    def votes(self, query: Bag) -> Votes:
        entries, postings, weights = super().votes(query)
        codes = pack_signs(_project(query) - self.medians[query.words])[:, 0]
        near = np.bitwise_count(codes[entries] ^ self.codes[postings]) <= MAX_DISTANCE_BITS
        return Votes(entries[near], postings[near], weights[near])


def _project(bag: Bag) -> NDArray[np.float32]:
    descriptors = bag.photo.descriptors[bag.features]
    return descriptors @ rotation(descriptors.shape[1], BITS)


class WeakGeometry:
    def __init__(self, index: BagOfWords, bags: Sequence[Bag]) -> None:
        self.index, self.steps = index, as_postings(bags, map(_scale_steps, bags))

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + self.steps.nbytes

    def search(self, query: Bag) -> Retrieved:
        entries, postings, weights = self.index.votes(query)
        changes = self.steps[postings] - _scale_steps(query)[entries] + STEPS
        bins = self.index.rows[postings].astype(np.intp) * (2 * STEPS) + changes
        histograms = np.bincount(bins, weights, self.index.photos * 2 * STEPS).reshape(-1, 2 * STEPS)
        # Neighbouring bins are added, since rounding either scale can move a vote by one.
        return Retrieved((histograms[:, :-2] + histograms[:, 1:-1] + histograms[:, 2:]).max(axis=1))


def _scale_steps(bag: Bag) -> NDArray[np.int8]:
    steps = np.log2(bag.frames[:, 2] / SMALLEST) * STEPS_PER_OCTAVE
    return np.asarray(np.clip(steps, 0, STEPS - 1), np.int8)
