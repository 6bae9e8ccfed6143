"""A set's references, and what several methods derive from them alike. Each part is made once, when first needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from search.lab.retrieval.bag_of_words import BagOfWords
from search.lab.retrieval.interfaces import Described
from search.lab.retrieval.learnt_descriptors import DIMENSIONS, Examples, mine_examples
from search.lab.retrieval.scene_maps import Links, link_photos
from search.lab.retrieval.words import Embedding, Quantiser, kmeans_tree, train_words, unchanged

DESCRIPTORS_EACH = 16  # for a word of the large vocabulary, as with a million words for all of Oxford Buildings
ENOUGH_WORDS = 50_000  # a small collection has finer words, or any two photos would share hundreds by chance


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
