"""Visual words over float descriptors: approximate k-means, and hard or soft assignment (Philbin et al. 2007, 2008)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from search.lab.retrieval.interfaces import Bag, Described

Floats = NDArray[np.float32]
# From (N, D) descriptors and a count K, at most the number of words: (N, K) squared distances and words, nearest first.
Nearest = Callable[[Floats, int], tuple[Floats, NDArray[np.integer]]]
FEW_WORDS = 1024  # too few to be worth a tree
BRANCHES_SEARCHED = 16
SHORTLISTED = 12  # words compared exactly, for each one wanted
KD_TREES, KD_CHECKS = 8, 256
LSH_BITS, LSH_SHORTLISTED = 256, 32
ITERATIONS = 3
MOST_SAMPLES_PER_WORD = 40
BATCH = 2000  # faiss makes a table for each descriptor of a search
SOFT_WORDS = 3
SOFT_VARIANCE = 6250 / 512**2  # as published, for SIFT of length 512
Embedding = Callable[[Floats], Floats]  # (N, 128) RootSIFT to (N, D)


class Assigner(NamedTuple):
    label: str
    over: Callable[[Floats], Nearest]  # from (V, D) centres


def exact(centres: Floats) -> Nearest:
    return _filled(faiss.IndexFlatL2(centres.shape[1]), centres)


def kmeans_tree(centres: Floats) -> Nearest:
    """Two levels. The nearest branches' words are scanned as 4-bit codes, and the best compared exactly."""
    if len(centres) <= FEW_WORDS:
        return exact(centres)
    branches, length = round(np.sqrt(len(centres))), centres.shape[1]
    tree: Any = faiss.index_factory(length, f"IVF{branches},PQ{min(length, 64)}x4fs")
    tree.cp.min_points_per_centroid, tree.cp.max_points_per_centroid, tree.nprobe = 1, 40, BRANCHES_SEARCHED
    tree.pq.cp.max_points_per_centroid = 40
    index = faiss.IndexRefineFlat(tree)
    index.k_factor = SHORTLISTED
    search = _filled(index, centres)

    def nearest(descriptors: Floats, count: int) -> tuple[Floats, NDArray[np.integer]]:
        distances, words = search(descriptors, count)
        if (lost := words[:, -1] < 0).any():  # copies of one word leave branches empty
            distances[lost], words[lost] = faiss.knn(descriptors[lost], centres, count)
        return distances, words

    return nearest


def kd_trees(centres: Floats) -> Nearest:
    """A forest of randomised kd-trees, searched best bin first (Philbin et al. 2007)."""
    cv2.setRNGSeed(0)
    forest = cv2.flann.Index(centres, {"algorithm": 1, "trees": KD_TREES})

    def nearest(descriptors: Floats, count: int) -> tuple[Floats, NDArray[np.integer]]:
        if not len(descriptors):
            return np.empty((0, count), np.float32), np.empty((0, count), np.int32)
        words, distances = forest.knnSearch(descriptors, count, params={"checks": KD_CHECKS})
        return np.asarray(distances, np.float32), np.asarray(words, np.int32)

    return nearest


def lsh(centres: Floats) -> Nearest:
    """Signs of random projections are compared bit by bit, and the closest words exactly."""
    index = faiss.IndexRefineFlat(faiss.IndexLSH(centres.shape[1], LSH_BITS, True, True))
    index.k_factor = LSH_SHORTLISTED
    return _filled(index, centres)


def _filled(index: Any, centres: Floats) -> Nearest:
    index.train(centres)
    index.add(centres)
    nearest: Nearest = index.search
    return nearest


DEFAULT_ASSIGNER = "kmeans-tree"
ASSIGNERS = {
    "exact": Assigner("exhaustive search", exact),
    DEFAULT_ASSIGNER: Assigner("a k-means tree", kmeans_tree),
    "kd-trees": Assigner("kd-trees", kd_trees),
    "lsh": Assigner("locality-sensitive hashing", lsh),
}


def unchanged(descriptors: Floats) -> Floats:
    return descriptors


def train_words(descriptors: Floats, size: int) -> Floats:
    """(size, D) centres of at least `size` descriptors."""
    generator = np.random.default_rng(0)
    sample = descriptors[generator.permutation(len(descriptors))[: size * MOST_SAMPLES_PER_WORD]]
    centres = sample[:size].copy()
    for _ in range(ITERATIONS):
        nearest = kmeans_tree(centres)
        words = np.concatenate([nearest(sample[at : at + BATCH], 1)[1][:, 0] for at in range(0, len(sample), BATCH)])
        counts = np.bincount(words, minlength=size)[:, None]
        np.divide(sum_by_word(sample, words, size), counts, out=centres, where=counts > 0)
    return centres


def sum_by_word(values: Floats, words: NDArray[np.integer], size: int) -> Floats:
    """(N, D) values give (size, D)."""
    members = csr_array((np.ones(len(words), np.float32), (words, np.arange(len(words)))), shape=(size, len(words)))
    return np.asarray(members @ values)


@dataclass(frozen=True, eq=False)
class Quantiser:
    centres: Floats  # (V, D)
    nearest: Nearest
    embed: Embedding = unchanged
    words_each: int = 1

    def __call__(self, photo: Described) -> Bag:
        count = min(self.words_each, len(self.centres))
        distances, words = self.nearest(self.embed(photo.descriptors), count)
        weights = np.exp((distances[:, :1] - distances) / np.float32(2 * SOFT_VARIANCE))
        features = np.repeat(np.arange(len(words), dtype=np.int32), count)
        return Bag(
            photo=photo,
            frames=photo.description.frames[features],
            features=features,
            words=words.ravel().astype(np.int32),
            weights=(weights / weights.sum(axis=1, keepdims=True)).ravel(),
        ).by_word()
