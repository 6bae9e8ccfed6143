"""Query expansion (Chum et al. 2007): what verified photos show of the query's own region is asked for as well."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from search.lab.retrieval.interfaces import Alignment, Bag, Index, Ranking
from search.lab.retrieval.scene_maps import carried_into
from search.lab.retrieval.verification import Verification, sure_matches

PHOTOS = 20  # that join the query
ROUNDS, PHOTOS_EACH_ROUND = 3, 7


@dataclass(frozen=True, eq=False)
class _Expansion:
    index: Index
    verification: Verification

    @property
    def nbytes(self) -> int:
        return self.verification.nbytes

    def _ask(self, query: Bag) -> Ranking:
        return self.verification.rerank(query, self.index.search(query))

    def _region(self, query: Bag, row: int, alignment: Alignment) -> Bag:
        return carried_into(query, self.verification.bags[row], alignment.homography)


@dataclass(frozen=True, eq=False)
class JointExpansion(_Expansion):
    """Asks once more. The bags' `union` averages their word vectors; their `scene_map` counts each feature once."""

    join: Callable[[Sequence[Bag]], Bag]

    def rerank(self, query: Bag, ranking: Ranking) -> Ranking:
        first = self.verification.rerank(query, ranking)
        regions = [self._region(query, *match) for match in islice(sure_matches(first).items(), PHOTOS)]
        return _followed_by(first, self._ask(self.join([query, *regions]))) if regions else first


class IterativeExpansion(_Expansion):
    """Each of the best photos not yet asked is a query of its own, three rounds over. A photo adds up its scores."""

    def rerank(self, query: Bag, ranking: Ranking) -> Ranking:
        answers, asked = [self.verification.rerank(query, ranking)], set[int]()
        for _ in range(ROUNDS):
            waiting = (match for match in sure_matches(_merge(answers)).items() if match[0] not in asked)
            for row, alignment in list(islice(waiting, PHOTOS_EACH_ROUND)):
                asked.add(row)
                answers.append(self._ask(self._region(query, row, alignment)))
        return _followed_by(answers[0], _merge(answers))


def _followed_by(first: Ranking, expanded: Ranking) -> Ranking:
    """What the query itself surely matched keeps its place at the top."""
    scores, sure = expanded.scores / (1 + expanded.scores.max()), sure_matches(first)
    scores[list(sure)] = first.scores[list(sure)]
    return Ranking(scores, expanded.alignments | sure)


def _merge(answers: Sequence[Ranking]) -> Ranking:
    """All are in the query's frame. A photo keeps its first sure alignment, which has had least room to drift."""
    alignments = {row: alignment for answer in reversed(answers) for row, alignment in sure_matches(answer).items()}
    return Ranking(np.sum([answer.scores for answer in answers], axis=0), alignments)
