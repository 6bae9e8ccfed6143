"""Feature map hashing (Avrithis et al. 2010).

A feature map holds a photo's words in polar bins around one of its features, the origin. The inverted file is keyed by
origin word, permutation and hash value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search.lab.retrieval.bag_of_words import spans
from search.lab.retrieval.interfaces import Bag, Retrieved
from search.vision.kernels import kernel

RINGS, SECTORS = 5, 12
EMPTY = 2**32 - 1  # the sketch of a map that holds nothing
SAMPLED_PHOTOS, SAMPLED_FEATURES = 200, 50


def ring_radii(bags: Sequence[Bag], reach: float) -> NDArray[np.float32]:
    """(RINGS,) outer radii, in an origin's scales, of equally full rings that hold the share `reach` of all features.

    This is the published range parameter, with the radii's own distribution in place of a fitted Weibull.
    """
    radii = [np.zeros(1, np.float32)]
    for bag in bags[:: len(bags) // SAMPLED_PHOTOS + 1]:
        x, y, scale = bag.frames[:: len(bag.frames) // SAMPLED_FEATURES + 1].T
        radii.append((np.hypot(x - x[:, None], y - y[:, None]) / scale)[~np.eye(len(x), dtype=np.bool_)])
    return np.quantile(np.concatenate(radii), np.linspace(0, reach, RINGS + 1)[1:]).astype(np.float32)


def permutations(count: int) -> NDArray[np.uint32]:
    """(2, count) odd multipliers and offsets. Each pair permutes the 32-bit numbers."""
    orders = np.random.default_rng(0).integers(0, 2**32, (2, count), np.uint32)
    orders[0] |= 1
    return orders


@kernel
def feature_map(
    frames: NDArray[np.float32], words: NDArray[np.int32], origin: NDArray[np.float32], radii: NDArray[np.float32]
) -> NDArray[np.uint32]:
    """The joint bin, of word, ring and sector, of each of (T, 3) frames within range of the (3,) origin."""
    bins, count = np.empty(len(words), np.uint32), 0
    limits = (radii * origin[2]) ** 2
    for i in range(len(words)):
        x, y = frames[i, 0] - origin[0], frames[i, 1] - origin[1]
        squared = x * x + y * y
        if 0 < squared < limits[-1]:
            ring = 0
            for limit in limits:
                ring += squared >= limit
            # Sectors of 30 degrees, without the cost of an arctangent.
            sector = 6 * (y < 0) + 3 * (x < 0) + (3 * y * y > x * x) + (y * y > 3 * x * x)
            bins[count] = (words[i] * RINGS + ring) * SECTORS + sector
            count += 1
    return bins[:count]


@kernel
def min_hash(members: NDArray[np.uint32], orders: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """(M,): the least of the members under each of (2, M) permutations."""
    multipliers, offsets = orders[0], orders[1]
    least = np.full(len(offsets), EMPTY, np.uint32)
    for member in members:
        # Linear permutations alone favour some of a set of near numbers, so those are scattered first.
        scattered = np.uint32(member * np.uint32(0x9E3779B1))
        scattered = np.uint32(scattered ^ (scattered >> np.uint32(15)))
        for k in range(len(least)):
            least[k] = min(least[k], np.uint32(scattered * multipliers[k] + offsets[k]))
    return least


@kernel
def sketch_maps(
    frames: NDArray[np.float32],
    words: NDArray[np.int32],
    origins: NDArray[np.float32],
    radii: NDArray[np.float32],
    orders: NDArray[np.uint32],
) -> NDArray[np.uint32]:
    """(O, M): the sketch of the map around each of (O, 3) origins."""
    sketches = np.empty((len(origins), orders.shape[1]), np.uint32)
    for k, origin in enumerate(origins):
        sketches[k] = min_hash(feature_map(frames, words, origin, radii), orders)
    return sketches


@dataclass(frozen=True, kw_only=True)
class HashingParams:
    """The defaults are the published method."""

    reach: float = 0.7  # the share of a photo's features that a map holds, on average
    permutations: int = 50
    most_repeats: int = 1  # of an origin's word in its photo
    most_collisions: int = 50  # that count, for one pair of origins


class FeatureMapHashing:
    def __init__(self, bags: Sequence[Bag], size: int, params: HashingParams) -> None:
        """Index at least one photo, whose features have one word each."""
        self.params, self.photos = params, len(bags)
        self.radii, self.orders = ring_radii(bags, params.reach), permutations(params.permutations)
        origins = [self._origins(bag, bag) for bag in bags]
        words = np.concatenate([bag.words[chosen] for bag, chosen in zip(bags, origins, strict=True)])
        by_word = np.argsort(words, kind="stable")
        self.rows = np.repeat(np.arange(len(bags), dtype=np.uint32), [len(chosen) for chosen in origins])[by_word]
        self.entries = np.concatenate(origins).astype(np.int32)[by_word]
        counts = np.bincount(words, minlength=size)
        self.starts = np.cumsum([0, *counts])

        # Each permutation has a row, ordered by origin word and then hash. A posting is a place among a word's origins.
        self.hashes = np.empty((params.permutations, len(words)), np.uint32)
        self.places = np.empty(self.hashes.shape, np.min_scalar_type(counts.max()))
        for bag, chosen, end in zip(bags, origins, np.cumsum(list(map(len, origins))), strict=True):
            self.hashes[:, end - len(chosen) : end] = self._sketch(bag, bag, chosen).T
        places = np.argsort(by_word) - self.starts[words]
        for k, hashes in enumerate(self.hashes):
            order = np.argsort(words.astype(np.int64) << 32 | hashes)
            self.hashes[k], self.places[k] = hashes[order], places[order]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.hashes, self.places, self.rows, self.entries))

    def search(self, query: Bag) -> Retrieved:
        """A softly assigned query is mapped by its nearest words, and its origins look under all of theirs."""
        by_weight = np.argsort(-query.weights, kind="stable")
        mapped = query.take(by_weight[np.unique(query.features[by_weight], return_index=True)[1]])
        origins = self._origins(query, mapped)
        starts, ends = self.starts[query.words[origins]], self.starts[query.words[origins] + 1]
        collisions = _collide(self._sketch(query, mapped, origins), starts, ends, self.hashes, self.places)
        # Fewest first, so that each photo is left with its best pair of origins.
        pairs = np.flatnonzero(collisions)
        pairs = pairs[np.argsort(collisions[pairs], kind="stable")]
        here, there = (side[pairs] for side in spans(starts, ends))
        best = np.zeros((self.photos, 2), np.int32)
        best[self.rows[there]] = np.column_stack([origins[here], self.entries[there]])
        scores = np.bincount(self.rows[there], np.minimum(collisions[pairs], self.params.most_collisions), self.photos)
        return Retrieved(scores.astype(np.float64), origins=best)

    def _origins(self, bag: Bag, mapped: Bag) -> NDArray[np.intp]:
        """A repeated word is a poor origin: it gives many alignments, of which one at most is right."""
        repeats = np.bincount(mapped.words, minlength=bag.words.max(initial=0) + 1)
        return np.flatnonzero(repeats[bag.words] <= self.params.most_repeats)

    def _sketch(self, bag: Bag, mapped: Bag, origins: NDArray[np.intp]) -> NDArray[np.uint32]:
        return sketch_maps(mapped.frames, mapped.words, bag.frames[origins], self.radii, self.orders)


@kernel
def _collide(
    sketches: NDArray[np.uint32],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    hashes: NDArray[np.uint32],
    places: NDArray[Any],
) -> NDArray[np.int32]:
    """For each of (O, M) sketches in turn, and each stored origin of its word: the permutations in which they agree."""
    collisions, first = np.zeros((ends - starts).sum(), np.int32), 0
    for i, sketch in enumerate(sketches):
        for k, value in enumerate(sketch):
            posting = starts[i] + np.searchsorted(hashes[k, starts[i] : ends[i]], value)
            while value != EMPTY and posting < ends[i] and hashes[k, posting] == value:
                collisions[first + np.intp(places[k, posting])] += 1
                posting += 1
        first += ends[i] - starts[i]
    return collisions
