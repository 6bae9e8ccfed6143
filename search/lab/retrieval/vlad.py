"""VLAD (Jégou et al. 2010): one vector for a photo, of its descriptors' summed residuals from a few words."""

from collections.abc import Sequence

import numpy as np

from search.lab.retrieval.interfaces import Bag, Retrieved
from search.lab.retrieval.words import Floats, sum_by_word

VLAD_WORDS = 64


def vlad(bag: Bag, centres: Floats) -> Floats:
    """(V * D,) of length 1, from (V, D) centres; all zero for an empty bag."""
    residuals = bag.photo.descriptors[bag.features] - centres[bag.words]
    vector = sum_by_word(residuals, bag.words, len(centres)).ravel()
    return vector / np.float32(np.linalg.norm(vector) or 1)


class Vlad:
    def __init__(self, bags: Sequence[Bag], centres: Floats) -> None:
        self.centres, self.vectors = centres, np.stack([vlad(bag, centres) for bag in bags])

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes

    def search(self, query: Bag) -> Retrieved:
        return Retrieved(self.vectors @ vlad(query, self.centres))
