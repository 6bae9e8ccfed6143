"""Asks each query of collections of many sizes and kinds, and keeps the cues, so that refitting matches nothing."""

import dataclasses
import tempfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import DescribedSet, query_pixels, without_model
from geo.evaluation.sets import PhotoSet, SetQuery, read_set
from search.common.geometry import distance_m
from search.formats.decode import decode
from search.formats.manifest import read_manifest
from search.sample.town import render_town
from search.vision.features.description import Description
from search.vision.matching.blocks import Grey, to_grey
from search.vision.parameters import SHORTLISTING
from search.vision.ranking.catalogue import Hits
from search.vision.ranking.second_look import second_look

COVERED_M, STRANGER_M = 25, 150
SIZES = (15, 30, 60, 120, 300)
TINY_SIZES = (1, 3, 6, 10)
STRANGERS, OTHER_SET_STRANGERS = 250, 80
TOWN_SEEDS = range(2, 6)  # not the seed of the product's own sample


@dataclasses.dataclass(frozen=True, kw_only=True)
class Trial:
    collection: str  # the set that it was drawn from
    kind: str  # whole, compact, scattered or tiny
    by_sift_alone: bool
    foreign: bool  # the query is from another set
    fold: int
    truth: NDArray[np.float64]
    nearest_m: float  # from there to the collection
    hits: Hits
    positions: NDArray[np.float64]  # of every row of the set

    @property
    def errors_m(self) -> NDArray[np.float64]:
        return distance_m(self.truth, self.positions[self.hits.rows])


class Asker:
    """Draws collections from one set's references."""

    def __init__(self, name: str, described: DescribedSet) -> None:
        self.name, self.described, self.generator = name, described, np.random.default_rng(0)
        self.positions, paths = described.plain_catalogue.positions, list(described.photo_set.references)
        self.grey_of = cache(lambda row: to_grey(decode(paths[row].read_bytes()).pixels))

    def own_trials(self) -> Iterator[Trial]:
        photo_set, draws = self.described.photo_set, 2 if self.described.photo_set.has_landmarks else 1
        queries = zip(self.described.queries, query_pixels(photo_set), photo_set.queries, strict=True)
        middle = np.median([query.position.longitude for query in photo_set.queries])
        for k, (photo, pixels, query) in enumerate(queries):
            # Two folds that share no landmark, or no street.
            fold = zlib.crc32(query.landmark.encode()) % 2 if query.landmark else int(query.position.longitude > middle)
            for kind in ["whole", *["compact", "scattered"] * draws, *["tiny"] * (k % 2 or draws - 1)]:
                yield self.ask(photo, to_grey(pixels), query, kind, fold)
            yield self.ask(without_model(photo), to_grey(pixels), query, self._any_kind(), fold)

    def foreign_trials(self, other: DescribedSet, count: int) -> Iterator[Trial]:
        for k in self.generator.permutation(len(other.queries))[:count]:
            query = other.photo_set.queries[k]
            # What can be seen from a few streets away is no stranger.
            if not query.position or np.nanmin(distance_m(query.position, self.positions)) > 5000:
                grey = to_grey(decode(query.path.read_bytes(), box=query.box).pixels)
                yield self.ask(other.queries[k], grey, query, self._any_kind(), k % 2, foreign=True)

    def ask(
        self, photo: Description, grey: Grey, query: SetQuery, kind: str, fold: int, foreign: bool = False
    ) -> Trial:
        truth = np.array(query.position)
        away_m = np.nan_to_num(distance_m(truth, self.positions), nan=np.inf)
        allowed = self._draw(kind, away_m)
        catalogue = self.described.catalogue if kind == "whole" else self.described.plain_catalogue
        hits = catalogue.find(photo, allowed, SHORTLISTING.photos, finalists=SHORTLISTING.finalists)
        return Trial(
            collection=self.name,
            kind=kind,
            by_sift_alone=not photo.model,
            foreign=foreign,
            fold=fold,
            truth=truth,
            nearest_m=float(away_m[allowed].min()),
            hits=second_look(photo, grey, hits, self.grey_of),
            positions=self.positions,
        )

    def _any_kind(self) -> str:
        return str(self.generator.choice(["whole", "compact", "scattered", "tiny"]))

    def _draw(self, kind: str, away_m: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Half the time the collection is made to hold the query's place, if the set does."""
        generator, rows = self.generator, np.arange(len(away_m))
        if kind == "whole":
            return rows >= 0
        size = generator.choice(TINY_SIZES if kind == "tiny" else [size for size in SIZES if size < len(rows)])
        first = generator.choice(np.flatnonzero(away_m <= away_m.min() + 1) if generator.random() < 0.5 else rows)
        if kind == "compact" or (kind == "tiny" and generator.random() < 0.5):
            order = np.argsort(distance_m(self.positions[first], self.positions))
        else:
            order = np.argsort(generator.random(len(rows)) - (rows == first))
        return np.isin(rows, order[:size])


def read_strangers(folder: Path) -> PhotoSet:
    """A set of queries with no references."""
    rows = read_manifest(folder / "queries.csv").rows
    queries = [SetQuery(path=row.path, position=row.metadata.position) for row in rows]
    return PhotoSet(folder=folder, source=folder, is_retrieval=False, references={}, queries=queries)


def set_trials(described: DescribedSet, strangers: DescribedSet, other: DescribedSet) -> Iterator[Trial]:
    asker = Asker(described.photo_set.folder.name, described)
    yield from asker.own_trials()
    yield from asker.foreign_trials(strangers, STRANGERS)
    yield from asker.foreign_trials(other, OTHER_SET_STRANGERS)


def town_trials() -> Iterator[Trial]:
    """The sample town's buildings are nearly alike, as a housing estate's are."""
    for seed in TOWN_SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            render_town(Path(folder), seed=seed)
            asker = Asker("towns", DescribedSet.of(read_set(Path(folder))))
            # The town's deliberately wrong geotag is no wrong match.
            asker.positions[distance_m(np.nanmedian(asker.positions, axis=0), asker.positions) > 2000] = np.nan
            for trial in [*asker.own_trials(), *asker.own_trials()]:
                yield dataclasses.replace(trial, fold=seed % 2)
