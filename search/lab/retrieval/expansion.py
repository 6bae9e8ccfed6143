"""Searching with what other photos show of the same scene.

Query expansion (Chum et al. 2007) also asks for what verified photos show of the query's own region. Scene maps
(Avrithis et al. 2010) do that beforehand: the photos of one view are aligned to its centre and indexed as one photo,
and a scene that matches gives all its photos.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.spatial import KDTree

from search.lab.retrieval.bag_of_words import BagOfWords
from search.lab.retrieval.interfaces import Alignment, Bag, Index, Retrieved
from search.lab.retrieval.verification import Verification, sure_matches
from search.vision.scenes.kvq import cover
from search.vision.scenes.outline import carry_frames

# Scene maps.
RADIUS = 0.03  # in the centre's longer sides
NEIGHBOURS = 100  # verified for each photo
MARGIN = 0.5  # beyond the centre's frame, in its longer sides; further out, a homography is guesswork
Links = Sequence[Mapping[int, Alignment]]  # for each photo, the others that surely match it, most inliers first

# Query expansion.
PHOTOS = 20  # that join the query
ROUNDS, PHOTOS_EACH_ROUND = 3, 7


def carried_into(centre: Bag, other: Bag, from_centre: NDArray[np.float64], *, margin: float = 0) -> Bag:
    """The other's features as they lie in the centre's frame, less those over `margin` longer sides outside it."""
    frames = carry_frames(other.frames, np.linalg.pinv(from_centre))
    inside = ((frames[:, :2] > -margin) & (frames[:, :2] < np.add(centre.photo.description.extent, margin))).all(axis=1)
    return replace(other, photo=centre.photo, frames=frames).take(np.flatnonzero(inside))


def union(bags: Sequence[Bag]) -> Bag:
    """One bag with the entries of all. There is at least one, and all are in the first one's frame."""
    firsts = np.cumsum([0, *(bag.features.max(initial=0) + 1 for bag in bags[:-1])], dtype=np.int32)
    return Bag(
        photo=bags[0].photo,
        frames=np.concatenate([bag.frames for bag in bags]),
        features=np.concatenate([bag.features + first for bag, first in zip(bags, firsts, strict=True)]),
        words=np.concatenate([bag.words for bag in bags]),
        weights=np.concatenate([bag.weights for bag in bags]),
    ).by_word()


def scene_map(bags: Sequence[Bag]) -> Bag:
    """The union, with one entry for those that share a word and a place."""
    everything = union(bags)
    return everything.take(merge_features(everything.frames[:, :2], everything.words))


def merge_features(points: NDArray[np.float32], words: NDArray[np.int32]) -> NDArray[np.intp]:
    """The ascending centres (K,) of a spatial KVQ of each word's (N, 2) points. N may be 0."""
    # Words lie on planes further apart than the radius, so one cover serves them all.
    pairs = KDTree(np.column_stack([points, words * (2 * RADIUS)])).query_pairs(RADIUS, output_type="ndarray")
    close = coo_array((np.ones(len(pairs), np.float32), pairs.T), shape=(len(points), len(points)))
    reach = csr_array(close + close.T + eye_array(len(points), dtype=np.float32))
    alone = np.diff(reach.indptr) == 1
    shared = np.flatnonzero(~alone)
    return np.union1d(shared[cover(reach[shared][:, shared])], np.flatnonzero(alone))


def link_photos(bags: Sequence[Bag], index: Index) -> Links:
    """Each of a pair must verify the other: one chance link would join two scenes, and be chosen as their centre."""
    verification = Verification(bags, NEIGHBOURS)
    links = []
    for row, bag in enumerate(bags):
        ranking = index.search(bag)
        ranking.scores[row] = 0
        links.append(sure_matches(verification.rerank(bag, ranking)))
    return [{other: link for other, link in own.items() if row in links[other]} for row, own in enumerate(links)]


class SceneIndex:
    def __init__(self, bags: Sequence[Bag], size: int, links: Links) -> None:
        """Views are a cover of the links by KVQ, so they overlap. A photo that matches no other is a view by itself."""
        pairs = np.array([(row, other) for row, others in enumerate(links) for other in (row, *others)])
        centres = cover(csr_array(coo_array((np.ones(len(pairs)), pairs.T)))).tolist()
        self.photos, self.members = len(bags), [np.array([centre, *links[centre]]) for centre in centres]
        maps = [_map_of(bags[centre], bags, links[centre]) for centre in centres]
        self.index, self.verification = BagOfWords(maps, size), Verification(maps)

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + self.verification.nbytes + sum(members.nbytes for members in self.members)

    def search(self, query: Bag) -> Retrieved:
        """Scenes are verified as photos would be. Within one, the photos most like its centre go first."""
        scenes = self.verification.rerank(query, self.index.search(query)).rows
        listed = np.concatenate([np.empty(0, np.intp), *(self.members[scene] for scene in scenes)])
        scores = np.zeros(self.photos)
        np.maximum.at(scores, listed, np.arange(len(listed), 0, -1))
        return Retrieved(scores)


def _map_of(centre: Bag, bags: Sequence[Bag], others: Mapping[int, Alignment]) -> Bag:
    carried = [carried_into(centre, bags[row], link.homography, margin=MARGIN) for row, link in others.items()]
    return scene_map([centre, *carried]) if carried else centre


@dataclass(frozen=True, eq=False)
class _Expansion:
    index: Index
    verification: Verification

    @property
    def nbytes(self) -> int:
        return self.verification.nbytes

    def _ask(self, query: Bag) -> Retrieved:
        return self.verification.rerank(query, self.index.search(query))

    def _region(self, query: Bag, row: int, alignment: Alignment) -> Bag:
        return carried_into(query, self.verification.bags[row], alignment.homography)


@dataclass(frozen=True, eq=False)
class JointExpansion(_Expansion):
    """Asks once more. The bags' `union` averages their word vectors; their `scene_map` counts each feature once."""

    join: Callable[[Sequence[Bag]], Bag]

    def rerank(self, query: Bag, ranking: Retrieved) -> Retrieved:
        first = self.verification.rerank(query, ranking)
        regions = [self._region(query, *match) for match in islice(sure_matches(first).items(), PHOTOS)]
        return _followed_by(first, self._ask(self.join([query, *regions]))) if regions else first


class IterativeExpansion(_Expansion):
    """Each of the best photos not yet asked is a query of its own, three rounds over. A photo adds up its scores."""

    def rerank(self, query: Bag, ranking: Retrieved) -> Retrieved:
        answers, asked = [self.verification.rerank(query, ranking)], set[int]()
        for _ in range(ROUNDS):
            waiting = (match for match in sure_matches(_merge(answers)).items() if match[0] not in asked)
            for row, alignment in list(islice(waiting, PHOTOS_EACH_ROUND)):
                asked.add(row)
                answers.append(self._ask(self._region(query, row, alignment)))
        return _followed_by(answers[0], _merge(answers))


def _followed_by(first: Retrieved, expanded: Retrieved) -> Retrieved:
    """What the query itself surely matched keeps its place at the top."""
    scores, sure = expanded.scores / (1 + expanded.scores.max()), sure_matches(first)
    scores[list(sure)] = first.scores[list(sure)]
    return Retrieved(scores, expanded.alignments | sure)


def _merge(answers: Sequence[Retrieved]) -> Retrieved:
    """All are in the query's frame. A photo keeps its first sure alignment, which has had least room to drift."""
    alignments = {row: alignment for answer in reversed(answers) for row, alignment in sure_matches(answer).items()}
    return Retrieved(np.sum([answer.scores for answer in answers], axis=0), alignments)
