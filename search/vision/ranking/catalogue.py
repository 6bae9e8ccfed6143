"""A whole collection as one thing to search: shortlist, then verify."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from search.common.timing import stage
from search.vision.features.description import Description
from search.vision.indexing.inverted_file import score_within
from search.vision.indexing.segment import TRAINING_PHOTOS, Codebook, Probe, Segment
from search.vision.matching.keypoints import KeypointMatch
from search.vision.parameters import BUDGET, SCORING, SHORTLISTING, Budget
from search.vision.ranking.comparison import Cue, WeightedQuery, compare, weigh_query
from search.vision.ranking.confusers import PhotoConfusers
from search.vision.ranking.fusion import fuse_channels, log_odds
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
        return self.cues[:, Cue.INLIERS].astype(np.intp)

    @property
    def verified(self) -> NDArray[np.bool_]:
        return self.aligned & (self.odds > SCORING.verified_odds)

    @property
    def aligned(self) -> NDArray[np.bool_]:
        return self.plausible & (self.inliers >= SCORING.aligned_inliers)

    @property
    def plausible(self) -> NDArray[np.bool_]:
        return self.odds > SCORING.plausible_odds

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
        codebook = Codebook.train(photos[:: len(photos) // TRAINING_PHOTOS + 1], model)
        return cls(
            codebook=codebook,
            segments=[Segment.build(range(len(photos)), photos, codebook)],
            confusers=PhotoConfusers.learn([], model),
            positions=positions,
            fetch=lambda ids: {k: photos[k] for k in ids},
        )

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        return np.concatenate([segment.ids for segment in self.segments])

    def probe(self, query: WeightedQuery) -> Probe:
        weights = query.sift_weights, query.patch_weights**2
        return self.codebook.probe(query.description, *weights, assignments=SHORTLISTING.words_per_feature)

    def score(self, probe: Probe, allowed: NDArray[np.bool_] | None = None) -> NDArray[np.float32]:
        """(3, R) similarities: by global vector, by SIFT and by patches."""
        sift, patches = [each.sift for each in self.segments], [each.patches for each in self.segments]
        by_sift, by_patches = together(
            lambda: score_within(sift, probe.sift, self.budget.sift_postings),
            lambda: score_within(patches, probe.patches, self.budget.patch_postings),
        )
        return np.stack([self.similarity(probe.vector, allowed), by_sift, by_patches])

    def similarity(self, vector: NDArray[np.float32], allowed: NDArray[np.bool_] | None = None) -> NDArray[np.float32]:
        """(R,) by the global vector alone. The budget is spent on the allowed rows."""
        allowed = np.ones(len(self.ids), np.bool_) if allowed is None else allowed
        share = self.budget.vectors / max(allowed.sum(), 1)
        return np.concatenate(
            [
                segment.vectors.similarity(vector, mask, int(share * mask.sum()) + 1)
                for segment, mask in zip(self.segments, self.by_segment(allowed), strict=True)
            ]
        )

    def by_segment(self, mask: NDArray[np.bool_]) -> list[NDArray[np.bool_]]:
        return np.split(mask, np.cumsum([len(segment.ids) for segment in self.segments])[:-1])

    def shortlist(self, probe: Probe, allowed: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
        return np.flatnonzero(allowed)[fuse_channels(self.score(probe, allowed)[:, allowed], count)]

    def find(
        self,
        photo: Description,
        allowed: NDArray[np.bool_],
        count: int,
        *,
        also: Quota | None = None,
        finalists: int | None = None,
    ) -> Hits:
        """The `count` likeliest allowed photos and those of a second quota, verified: all, or only the `finalists`."""
        with stage("shortlist"):
            query, rows = weigh_query(photo, self.confusers), np.flatnonzero(allowed)
            comparable = photo.model and photo.model == self.codebook.model
            if also and also.among.any():
                probe = self.probe(query)
                rows, more = self.shortlist(probe, allowed, count), self.shortlist(probe, *also)
                rows = np.concatenate([rows, more[~np.isin(more, rows)]])
            elif len(rows) > min(count, finalists or count) or not comparable:
                rows = self.shortlist(self.probe(query), allowed, count)
            else:  # all will be verified, so a rough order will do
                rows = rows[np.argsort(-self.similarity(photo.vector, allowed)[rows])]
        with stage("verify"):
            return self._verify(query, rows, finalists or len(rows))

    def _verify(self, query: WeightedQuery, rows: NDArray[np.intp], finalists: int) -> Hits:
        found = self.fetch(self.ids[rows].tolist())
        rows = rows[np.isin(self.ids[rows], list(found))]
        photos = [found[photo_id] for photo_id in self.ids[rows].tolist()]
        if not photos:
            return Hits(rows=rows, odds=np.empty(0), cues=np.empty((0, len(Cue)), np.float32), matches=[], photos=[])
        comparison = compare(query, photos, self.positions[rows], self.confusers, finalists)
        odds, rows, photos = (
            log_odds(comparison.cues),
            rows[comparison.finalists],
            [photos[k] for k in comparison.finalists],
        )
        hits = Hits(rows=rows, odds=odds, cues=comparison.cues, matches=comparison.matches, photos=photos)
        return hits.subset(np.argsort(-odds, kind="stable"))
