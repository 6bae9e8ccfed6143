"""A whole collection as one thing to search: shortlist, then verify."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from search.common.timing import stage
from search.vision.features.description import Description
from search.vision.indexing.inverted_file import score_within
from search.vision.indexing.segment import Codebook, Segment, training_sample
from search.vision.indexing.top import top
from search.vision.indexing.vectors import similarity_within
from search.vision.indexing.vocabulary import Signature
from search.vision.matching.keypoints import KeypointMatch, are_copies, match_scenery
from search.vision.parameters import BUDGET, CHANCE, LOOKING, SCORING, SHORTLISTING, Budget
from search.vision.ranking.comparison import Cue, WeightedQuery, compare, weigh_query
from search.vision.ranking.confusers import PhotoConfusers
from search.vision.ranking.fusion import crowding, fuse_channels, log_odds
from search.vision.threads import together


class Quota(NamedTuple):
    among: NDArray[np.bool_]  # (R,)
    photos: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Hits:
    """The shortlist after verification, best first. It may be empty."""

    rows: NDArray[np.intp]  # (K,), into the catalogue
    odds: NDArray[np.float64]  # (K,): log-odds that the photo shows the query's place
    cues: NDArray[np.float32]  # (K, len(Cue))
    matches: list[KeypointMatch]
    photos: list[Description]

    @property
    def inliers(self) -> NDArray[np.intp]:
        """The points to show: SIFT's, or if chance could give so few, a second look's if they are more."""
        first = self.cues[:, Cue.INLIERS]
        return np.where(first > CHANCE.inliers, first, np.fmax(first, self.cues[:, Cue.BLOCKS])).astype(np.intp)

    @property
    def over_chance(self) -> NDArray[np.float32]:
        """How many times more points agree in geometry than with a photo of another place."""
        by_blocks = np.nan_to_num(self.cues[:, Cue.BLOCKS]) / CHANCE.blocks
        return np.asarray((self.cues[:, Cue.INLIERS] / CHANCE.inliers + by_blocks) / crowding(self.cues))

    @property
    def verified(self) -> NDArray[np.bool_]:
        """The one meaning of the word: a match that chance would not give, by its geometry and by all cues together."""
        over_chance = self.over_chance
        least_odds = SCORING.verified_odds + np.interp(over_chance, SCORING.times_chance, SCORING.more_odds_needed)
        return (over_chance > 1) & (self.odds > least_odds)

    @property
    def decisive(self) -> NDArray[np.bool_]:
        return self.verified & (
            np.fmax(self.cues[:, Cue.INLIERS], self.cues[:, Cue.BLOCKS]) >= LOOKING.decisive_inliers
        )

    @property
    def plausible(self) -> NDArray[np.bool_]:
        return self.odds > SCORING.plausible_odds

    def copies_of(self, photo: Description) -> NDArray[np.bool_]:
        """Which of them are that very picture."""
        return np.array([are_copies(each, photo) for each in self.photos], np.bool_)

    def joined(self, other: "Hits") -> "Hits":
        return Hits(
            rows=np.concatenate([self.rows, other.rows]),
            odds=np.concatenate([self.odds, other.odds]),
            cues=np.concatenate([self.cues, other.cues]),
            matches=self.matches + other.matches,
            photos=self.photos + other.photos,
        ).best_first()

    def best_first(self) -> "Hits":
        return self.subset(np.argsort(-self.odds, kind="stable"))

    def subset(self, chosen: NDArray[np.intp]) -> "Hits":
        return Hits(
            rows=self.rows[chosen],
            odds=self.odds[chosen],
            cues=self.cues[chosen],
            matches=[self.matches[k] for k in chosen],
            photos=[self.photos[k] for k in chosen],
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Catalogue:
    """Rows run through the segments in order. Every search is given a mask (R,) of the rows that it may see."""

    codebook: Codebook
    segments: Sequence[Segment]
    confusers: PhotoConfusers
    positions: NDArray[np.float64]  # (R, 2), NaN where there is none
    fetch: Callable[[list[int]], dict[int, Description]]  # by id; leaves out photos that have just been removed
    budget: Budget = BUDGET

    @classmethod
    def of(cls, photos: Sequence[Description], positions: NDArray[np.float64]) -> Self:
        """Index at least one photo in memory, without confusers. A photo's id is its place in the list."""
        model = max(photo.model for photo in photos)
        codebook = Codebook.train([photos[k] for k in training_sample(len(photos))], model)
        segment = Segment.build(enumerate(photos), codebook)
        return cls(
            codebook=codebook,
            segments=[segment] if segment else [],
            confusers=PhotoConfusers.learn([], model),
            positions=positions,
            fetch=lambda ids: {k: photos[k] for k in ids},
        )

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        return np.concatenate([segment.ids for segment in self.segments])

    @cached_property
    def placed(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.positions[:, 0])

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.cumsum([0, *(len(segment.ids) for segment in self.segments)])

    def shares_model(self, photo: Description) -> bool:
        """Whether its global vector and patches can be compared with those in the index."""
        return bool(photo.model) and photo.model == self.codebook.model

    def score(self, query: WeightedQuery, allowed: NDArray[np.bool_]) -> list[NDArray[np.float32]]:
        """Three (R,) similarities: by global vector, by SIFT and by patches. Only the allowed rows' mean anything."""
        weights = query.sift_weights, query.patch_weights**2
        probe = self.codebook.probe(query.description, *weights, assignments=SHORTLISTING.words_per_feature)
        patches = [segment.patches for segment in self.segments]
        by_sift, by_patches = together(
            lambda: self.by_sift(probe.sift, allowed),
            lambda: score_within(patches, probe.patches, self.by_segment(allowed), self.budget.patch_postings),
        )
        return [self.similarity(probe.vector, allowed), by_sift, by_patches]

    def by_sift(self, signature: Signature, allowed: NDArray[np.bool_]) -> NDArray[np.float32]:
        files = [segment.sift for segment in self.segments]
        return score_within(files, signature, self.by_segment(allowed), self.budget.sift_postings)

    def similarity(self, vector: NDArray[np.float32], allowed: NDArray[np.bool_]) -> NDArray[np.float32]:
        """(R,) by the global vector alone: 0 for the rows that the budget does not reach."""
        batches = [segment.vectors for segment in self.segments]
        return similarity_within(batches, vector, self.by_segment(allowed), self.budget.vectors)

    def vectors(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """The global vectors of these rows, which are in ascending order."""
        split = zip(self.segments, self._starts, np.split(rows, rows.searchsorted(self._starts[1:-1])), strict=False)
        return np.concatenate([segment.vectors.of(own - start) for segment, start, own in split])

    def by_segment(self, mask: NDArray[np.bool_]) -> list[NDArray[np.bool_]]:
        return [mask[start:end] for start, end in pairwise(self._starts.tolist())]

    def shortlists(self, query: WeightedQuery, *quotas: Quota) -> list[NDArray[np.intp]]:
        """The likeliest rows of each quota, from one pass over the index."""
        photo = query.description
        scores = self.score(query, np.logical_or.reduce([among for among, _ in quotas]))
        scenery = float(photo.scenery.patch_weights.mean()) if photo.model else 0.0
        return [fuse_channels(scores, among, count, scenery) for among, count in quotas]

    def find(
        self,
        photo: Description,
        allowed: NDArray[np.bool_],
        count: int,
        *,
        also: Quota | None = None,
        finalists: int | None = None,
    ) -> Hits:
        """The `count` likeliest allowed photos, verified: all, or only the `finalists`. So is all of a second quota."""
        with stage("shortlist"):
            query, extra = weigh_query(photo, self.confusers), np.empty(0, np.intp)
            if also and also.among.any():
                rows, extra = self.shortlists(query, Quota(allowed, count), also)
            elif np.count_nonzero(allowed) > min(count, finalists or count) or not self.shares_model(photo):
                [rows] = self.shortlists(query, Quota(allowed, count))
            else:  # all will be verified, so a rough order will do
                rows = top(self.similarity(photo.vector, allowed), count, allowed)
        with stage("verify"):
            if min(finalists or 0, len(rows)) > SHORTLISTING.easy_finalists and self._is_easy(photo, int(rows[0])):
                rows, finalists = rows[: SHORTLISTING.easy_photos], SHORTLISTING.easy_finalists
            return self._verify(query, rows, extra, finalists or len(rows))

    def _is_easy(self, query: Description, likeliest: int) -> bool:
        photos = self.fetch([int(self.ids[likeliest])]).values()
        return any(match_scenery(query, photo).inliers.sum() >= SHORTLISTING.easy_inliers for photo in photos)

    def _verify(self, query: WeightedQuery, rows: NDArray[np.intp], extra: NDArray[np.intp], finalists: int) -> Hits:
        rows = np.concatenate([rows, extra[~np.isin(extra, rows)]])
        found = self.fetch(self.ids[rows].tolist())
        rows = rows[np.isin(self.ids[rows], list(found))]
        photos = [found[photo_id] for photo_id in self.ids[rows].tolist()]
        if not photos:
            return Hits(rows=rows, odds=np.empty(0), cues=np.empty((0, len(Cue)), np.float32), matches=[], photos=[])
        comparison = compare(query, photos, self.positions[rows], finalists, np.isin(rows, extra))
        odds, rows, photos = (
            log_odds(comparison.cues),
            rows[comparison.finalists],
            [photos[k] for k in comparison.finalists],
        )
        return Hits(rows=rows, odds=odds, cues=comparison.cues, matches=comparison.matches, photos=photos).best_first()
