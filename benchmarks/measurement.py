"""What both engines are given, and what each reports for one set."""

import csv
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from geo.evaluation.figures import Figures
from geo.evaluation.sets import PhotoSet, SetQuery
from search.common.geometry import distance_m

FULL_MATCHES = 10  # for each query; also the neighbours against which one pair is timed


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """Times are means of CPU time."""

    figures: Figures
    index_ms: float
    query_ms: float
    pair_ms: float
    stored_kb: float
    details: dict[str, float]


def subset(photo_set: PhotoSet, limit: int, work: Path) -> PhotoSet:
    """At most `limit` photos: evenly spaced queries make up a tenth, and their best references the rest."""
    count = max(limit // 10, 1)
    queries = photo_set.queries[:: max(len(photo_set.queries) // count, 1)][:count]
    in_turn = chain.from_iterable(zip_longest(*(_relevant(photo_set, query) for query in queries)))
    kept = list(dict.fromkeys([*filter(None, in_turn), *photo_set.references]))[: limit - len(queries)]
    references = {path: photo_set.references[path] for path in kept}
    source = work / "subset.csv"
    with source.open("w", newline="", encoding="utf-8") as file:
        rows = [(path, *(position or ("", ""))) for path, position in references.items()]
        csv.writer(file).writerows([("file", "latitude", "longitude"), *rows])
    queries = [replace(query, easy=query.easy & set(kept), hard=query.hard & set(kept)) for query in queries]
    return replace(photo_set, source=source, references=references, queries=queries)


def _relevant(photo_set: PhotoSet, query: SetQuery) -> list[Path]:
    placed = {path: position for path, position in photo_set.references.items() if position}
    if query.covered and query.position and placed:
        paths = list(placed)
        return [paths[index] for index in np.argsort(distance_m(query.position, list(placed.values())))]
    return sorted(query.easy | query.hard)
