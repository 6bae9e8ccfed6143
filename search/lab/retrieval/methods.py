"""Every method by name: a detector, a vocabulary, an index and perhaps a re-ranker, built over one corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.named import DEFAULT_DETECTOR, DETECTORS
from search.lab.matchers import MATCHERS
from search.lab.retrieval.bag_of_words import BagOfWords, HammingEmbedding, WeakGeometry
from search.lab.retrieval.expansion import (
    IterativeExpansion,
    JointExpansion,
    Links,
    SceneIndex,
    link_photos,
    scene_map,
    union,
)
from search.lab.retrieval.feature_maps import FeatureMapHashing, HashingParams
from search.lab.retrieval.interfaces import Bag, Described, Index, Reranker
from search.lab.retrieval.learnt_descriptors import DIMENSIONS, Examples, learn_linear, learn_network, mine_examples
from search.lab.retrieval.verification import MatcherVerification, Verification
from search.lab.retrieval.vlad import VLAD_WORDS, Vlad
from search.lab.retrieval.words import (
    ASSIGNERS,
    DEFAULT_ASSIGNER,
    SOFT_WORDS,
    Embedding,
    Quantiser,
    kmeans_tree,
    train_words,
    unchanged,
)
from search.vision.features.sift import SiftParams, extract_sift

DESCRIPTORS_EACH = 16  # for a word of the large vocabulary, as with a million words for all of Oxford Buildings
ENOUGH_WORDS = 50_000  # a small collection has finer words, or any two photos would share hundreds by chance
# With no model beside it, SIFT gets as many features as the other detectors, however few the default pipeline takes.
DESCRIBERS = {name: detector.detect for name, detector in DETECTORS.items()} | {
    DEFAULT_DETECTOR: partial(extract_sift, params=SiftParams(max_features=1000, side_px=880))
}
# Few features match under a large vocabulary, and a sketch of most of the photo would seldom sample one.
LOCAL_MAPS = HashingParams(reach=0.1, permutations=100, most_repeats=4, most_collisions=1)
MATCHED, MATCHED_SPECTRALLY = 100, 10  # photos for a query; an SVD costs a hundred times what the other matchers do


class TooLittleToLearn(ValueError):
    """The message says what the references lack."""


@dataclass(frozen=True, kw_only=True)
class WordParams:
    share: float = 1.0  # of the large vocabulary's size
    most: int = 1_000_000
    learn: Callable[[Examples], Embedding] | None = None
    words_each: int = 1


class Quantised:
    """The references under one vocabulary."""

    def __init__(self, photos: Sequence[Described], quantiser: Quantiser) -> None:
        self.quantiser, self.size = quantiser, len(quantiser.centres)
        self.bags = [quantiser(photo) for photo in photos]

    @cached_property
    def index(self) -> BagOfWords:
        return BagOfWords(self.bags, self.size)

    @cached_property
    def links(self) -> Links:
        return link_photos(self.bags, self.index)


class Corpus:
    """A set's references, and what several methods derive from them alike. Each part is made when first needed."""

    def __init__(self, photos: Sequence[Described]) -> None:
        self.photos, self.descriptor_count = photos, sum(len(photo.descriptors) for photo in photos)
        self.quantised = cache(self._quantise)

    @cached_property
    def examples(self) -> Examples:
        examples = mine_examples(self.photos, self.quantised(WordParams()).links)
        if min(map(len, examples)) <= DIMENSIONS:
            raise TooLittleToLearn("too few references match one another to learn a descriptor from")
        return examples

    def _quantise(self, params: WordParams) -> Quantised:
        if not self.descriptor_count:
            raise TooLittleToLearn("no reference has a feature from which to learn visual words")
        if params.words_each > 1:
            hard = self.quantised(replace(params, words_each=1)).quantiser
            return Quantised(self.photos, replace(hard, words_each=params.words_each))
        embed = params.learn(self.examples) if params.learn else unchanged
        large = max(self.descriptor_count // DESCRIPTORS_EACH, min(self.descriptor_count // 2, ENOUGH_WORDS))
        size = min(int(large * params.share) + 1, params.most)
        centres = train_words(np.concatenate([embed(photo.descriptors) for photo in self.photos]), size)
        return Quantised(self.photos, Quantiser(centres, kmeans_tree(centres), embed))


LARGE, SMALL, SOFT = WordParams(), WordParams(share=0.1), WordParams(words_each=SOFT_WORDS)


@dataclass(frozen=True, eq=False)
class Searcher:
    quantiser: Quantiser
    index: Index
    reranker: Reranker | None

    def search(self, photo: Described) -> NDArray[np.intp]:
        """The rows of the references found, best first."""
        query = self.quantiser(photo)
        ranking = self.index.search(query)
        return (self.reranker.rerank(query, ranking) if self.reranker else ranking).rows

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + (self.reranker.nbytes if self.reranker else 0)


@dataclass(frozen=True)
class Recipe:
    label: str
    words: WordParams = LARGE
    index: Callable[[Quantised], Index] = lambda photos: photos.index
    reranker: Callable[[Quantised], Reranker] | None = None
    detector: str = DEFAULT_DETECTOR
    query_assigner: str = DEFAULT_ASSIGNER
    query_words: int | None = None  # for each feature, if not as many as a reference's

    def build(self, corpus: Corpus) -> Searcher:
        """The corpus was described by this method's detector."""
        photos = corpus.quantised(self.words)
        quantiser = replace(photos.quantiser, words_each=self.query_words or self.words.words_each)
        if self.query_assigner != DEFAULT_ASSIGNER:
            quantiser = replace(quantiser, nearest=ASSIGNERS[self.query_assigner].over(quantiser.centres))
        return Searcher(quantiser, self.index(photos), self.reranker(photos) if self.reranker else None)


def _verify(photos: Quantised) -> Verification:
    return Verification(photos.bags)


def _match(name: str, photos: Quantised) -> Verification:
    shortlist = MATCHED_SPECTRALLY if name == "spectral" else MATCHED
    return MatcherVerification(photos.bags, shortlist, matcher=MATCHERS[name].match)


def _expand(join: Callable[[Sequence[Bag]], Bag], photos: Quantised) -> Reranker:
    return JointExpansion(photos.index, _verify(photos), join)


def _embed(photos: Quantised) -> HammingEmbedding:
    return HammingEmbedding(photos.bags, photos.size)


def _hash(params: HashingParams, photos: Quantised) -> Index:
    return FeatureMapHashing(photos.bags, photos.size, params)


_HASHING = Recipe("Feature map hashing, large vocabulary", index=partial(_hash, LOCAL_MAPS), query_words=SOFT_WORDS)

METHODS = {
    "bow-small": Recipe("Bag of words, small vocabulary", SMALL),
    "bow": Recipe("Bag of words, large vocabulary"),
    "spatial": Recipe("Spatial verification", reranker=_verify),
    "soft": Recipe("Soft assignment, verified", SOFT, reranker=_verify),
    "learnt-linear": Recipe("Linear learnt descriptor, verified", WordParams(learn=learn_linear), reranker=_verify),
    "learnt": Recipe("Non-linear learnt descriptor, verified", WordParams(learn=learn_network), reranker=_verify),
    "expansion": Recipe("Average query expansion", reranker=partial(_expand, union)),
    "soft-expansion": Recipe("Soft assignment and average query expansion", SOFT, reranker=partial(_expand, union)),
    "expansion-iterative": Recipe(
        "Iterative query expansion", reranker=lambda photos: IterativeExpansion(photos.index, _verify(photos))
    ),
    "expansion-scene": Recipe("Expansion through a scene map", reranker=partial(_expand, scene_map)),
    "hamming": Recipe("Hamming embedding, small vocabulary", SMALL, _embed),
    "wgc": Recipe(
        "Weak geometric consistency, small vocabulary", SMALL, lambda photos: WeakGeometry(photos.index, photos.bags)
    ),
    "hamming-wgc": Recipe(
        "Hamming embedding and weak geometry", SMALL, lambda photos: WeakGeometry(_embed(photos), photos.bags)
    ),
    "vlad": Recipe("VLAD", WordParams(most=VLAD_WORDS), lambda photos: Vlad(photos.bags, photos.quantiser.centres)),
    "fmh-small": Recipe("Feature map hashing as published, small vocabulary", SMALL, partial(_hash, HashingParams())),
    "fmh": _HASHING,
    "fmh-spatial": replace(_HASHING, label="Feature map hashing, verified from its own alignments", reranker=_verify),
    "scene-maps": Recipe("Scene maps", index=lambda photos: SceneIndex(photos.bags, photos.size, photos.links)),
    **{
        name: Recipe(f"Bag of words, queries assigned by {assigner.label}", query_assigner=name)
        for name, assigner in ASSIGNERS.items()
    },
    **{
        name: Recipe(f"Spatial verification, with the detector: {detector.label}", reranker=_verify, detector=name)
        for name, detector in DETECTORS.items()
    },
    **{
        name: Recipe(f"Bag of words, re-ranked by the matcher: {matcher.label}", reranker=partial(_match, name))
        for name, matcher in MATCHERS.items()
    },
}
