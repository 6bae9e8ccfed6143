"""Measures named retrieval methods. They are built in memory from a set's pixels, and need no data folder."""

from pathlib import Path
from time import process_time

import psutil

from geo.evaluation.figures import Figure, Result, score_rankings
from geo.evaluation.outcomes import Outcome
from geo.evaluation.sets import PhotoSet, SetQuery, read_pixels
from search.common.errors import UnreadableInput
from search.common.geometry import Box
from search.common.progress import Progress
from search.lab.retrieval.interfaces import Described
from search.lab.retrieval.methods import DESCRIBERS, METHODS, Corpus, Searcher, TooLittleToLearn
from search.vision.features.extraction import extract

PHOTO_BYTES = 2_000_000  # its descriptors, and the copies of them from which words are learnt


def measure_methods(sets: list[PhotoSet], names: list[str], progress: Progress) -> list[Result]:
    """A result for each method and set. The sets share one collection, and methods share what they can."""
    if unknown := [name for name in names if name not in METHODS]:
        known = "\n".join(f"  {name:<22}{method.label}" for name, method in METHODS.items())
        raise UnreadableInput(f"There is no method “{unknown[0]}”. The methods are:\n{known}")
    results: dict[str, list[Result]] = {}
    for detector in dict.fromkeys(METHODS[name].detector for name in names):
        trial = Trial(sets, detector, progress)
        results |= {name: trial.measure(name) for name in dict.fromkeys(names) if METHODS[name].detector == detector}
    return [result for name in dict.fromkeys(names) for result in results[name]]


class Trial:
    """The sets as one detector describes them."""

    def __init__(self, sets: list[PhotoSet], detector: str, progress: Progress) -> None:
        self.sets, self.detect, self.progress = sets, DESCRIBERS[detector], progress
        self.positions = {path: position for photo_set in sets for path, position in photo_set.references.items()}
        self.paths = list(self.positions)
        needed, free = len(self.paths) * PHOTO_BYTES, psutil.virtual_memory().available
        if needed > free:
            raise UnreadableInput(
                f"A method needs about {needed / 1e9:,.1f} GB of memory for {len(self.paths):,} photos, "
                f"and {free / 1e9:,.1f} GB is free. Use a smaller set."
            )
        queries = [query for photo_set in sets for query in photo_set.queries]
        self.queries = dict(zip(queries, self._describe([(q.path, q.box) for q in queries]), strict=True))
        start = process_time()  # after the queries, which have paid for compiling
        self.corpus = Corpus(self._describe([(path, None) for path in self.paths]))
        self.describing_s = process_time() - start

    def measure(self, name: str) -> list[Result]:
        self.progress(f"Building {name}", 0, 0)
        try:
            searcher = METHODS[name].build(self.corpus)
        except TooLittleToLearn as error:
            raise UnreadableInput(f"The method “{name}” cannot be built: {error}.") from error
        searcher.search(self.corpus.photos[0])  # compiles the kernels
        return [self._result(name, searcher, photo_set) for photo_set in self.sets]

    def _describe(self, views: list[tuple[Path, Box | None]]) -> list[Described]:
        photos = []
        for done, (path, box) in enumerate(views):
            self.progress("Describing photos", done, len(views))
            pixels = read_pixels(path, box)
            regions = self.detect(pixels)
            photos.append(Described(extract(pixels, regions), regions.descriptors))
        return photos

    def _result(self, name: str, searcher: Searcher, photo_set: PhotoSet) -> Result:
        queries, photos = photo_set.queries, len(self.paths)
        outcomes, searching_s = [], 0.0
        for done, query in enumerate(queries):
            self.progress(f"Searching by {name}", done, len(queries))
            start = process_time()
            rows = searcher.search(self.queries[query])
            searching_s += process_time() - start
            outcomes.append(self._outcome(query, [self.paths[row] for row in rows.tolist()]))
        figures = score_rankings(photo_set, outcomes) | {
            "query_ms": _each("CPU time a query, once described", 1000 * searching_s, " ms", len(queries)),
            "describe_ms": _each("CPU time to decode and describe a photo", 1000 * self.describing_s, " ms", photos),
            "photo_kb": _each("Memory for a photo, vocabulary aside", searcher.nbytes / 1000, " kB", photos),
        }
        return Result(photo_set, outcomes, figures, name)

    def _outcome(self, query: SetQuery, ranking: list[Path]) -> Outcome:
        return Outcome(
            query=query, ranking=ranking, best_guess=next(filter(None, map(self.positions.get, ranking)), None)
        )


def _each(label: str, amount: float, unit: str, total: int) -> Figure:
    return Figure(label, amount / total, unit, None, total)
