"""Prints what each stage of the engine adds, as a Markdown table.

usage: python -m benchmarks.stages SET...

A retrieval set gives mAP, medium / hard. A location set gives recall at 25 m.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import DescribedSet, set_up_engine
from geo.evaluation.sets import read_set
from search.common.geometry import Position
from search.vision.features.description import Description
from search.vision.parameters import SHORTLISTING
from search.vision.ranking.catalogue import Catalogue, Hits, Quota
from search.vision.ranking.comparison import weigh_query
from search.vision.ranking.ordering import EdgeSource, rank

Stage = Callable[[Description], tuple[NDArray[np.intp], Position | None]]  # a ranking, and a position if it has one


def stages(described: DescribedSet) -> Iterator[tuple[str, Stage]]:
    from geo.locate.estimate import estimate_places

    plain, catalogue, everything = described.plain_catalogue, described.catalogue, described.everything

    def shortlist(photo: Description) -> NDArray[np.intp]:
        return plain.shortlists(weigh_query(photo, plain.confusers), Quota(everything, len(everything)))[0]

    def verified(catalogue: Catalogue, photo: Description) -> NDArray[np.intp]:
        rows, rest = (
            catalogue.find(photo, everything, SHORTLISTING.photos, finalists=SHORTLISTING.finalists).rows,
            shortlist(photo),
        )
        return np.concatenate([rows, rest[~np.isin(rest, rows)]])

    def whole(catalogue: Catalogue, edges_of: EdgeSource) -> Stage:
        def answer(photo: Description) -> tuple[NDArray[np.intp], Position | None]:
            hits = catalogue.find(photo, everything, SHORTLISTING.photos, finalists=SHORTLISTING.finalists)
            places = estimate_places(hits, catalogue.positions[hits.rows], np.ones(len(hits.rows), np.intp))
            position = next((Position(each.location.latitude, each.location.longitude) for each in places), None)
            return rank(catalogue, photo, hits, everything, edges_of, len(everything)).rows, position

        return answer

    yield "Global vector", lambda photo: (np.argsort(-plain.similarity(photo.vector, everything)), None)
    yield "Three channels, fused", lambda photo: (shortlist(photo), None)
    yield "Verified by SIFT and patches", lambda photo: (verified(plain, photo), None)
    yield "With confusers learnt", lambda photo: (verified(catalogue, photo), None)
    yield "With query expansion and the neighbours' vote", whole(catalogue, edge_source(np.empty((0, 4))))
    edges = matching_graph(described)
    yield "With diffusion", whole(catalogue, edge_source(edges))


def matching_graph(described: DescribedSet) -> NDArray[np.float64]:
    """(E, 4): two rows, log-odds and inliers."""
    from search.engine.graph import NEIGHBOURS

    def edges(row: int, hits: Hits) -> NDArray[np.float64]:
        return np.column_stack([np.full(len(hits.rows), row), hits.rows, hits.odds, hits.inliers])[hits.plausible]

    rows = np.arange(len(described.references))
    return np.concatenate(
        [edges(row, described.catalogue.find(described.references[row], rows != row, NEIGHBOURS)) for row in rows]
    )


def edge_source(edges: NDArray[np.float64]) -> EdgeSource:
    def edges_of(rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        touching = edges[np.isin(edges[:, :2], rows).any(axis=1)]
        return touching[:, :2].astype(np.intp), touching[:, 2]

    return edges_of


def figure(described: DescribedSet, stage: Stage) -> str:
    from geo.evaluation.outcomes import NEAR_M, Outcome

    references, outcomes = described.photo_set.references, []
    paths = list(references)
    for photo, query in zip(described.queries, described.photo_set.queries, strict=True):
        if query.covered or described.photo_set.is_retrieval:
            rows, position = stage(photo)
            ranking = [paths[row] for row in rows]
            outcomes.append(Outcome(query=query, ranking=ranking, best_guess=position or references[ranking[0]]))
    if not described.photo_set.is_retrieval:
        return f"{100 * np.mean([outcome.guess_error_m <= NEAR_M for outcome in outcomes]):.1f}"
    columns = zip(*((outcome.medium_precision, outcome.hard_precision) for outcome in outcomes), strict=True)
    return " / ".join(f"{100 * np.mean([each for each in column if each is not None]):.1f}" for column in columns)


def print_table(sets: list[DescribedSet]) -> None:
    print("| Stage |", *(f"{described.photo_set.folder.name} |" for described in sets))
    print("|---" * (len(sets) + 1) + "|")
    for row in zip(*map(stages, sets), strict=True):
        cells = (f"{figure(described, stage)} |" for described, (_, stage) in zip(sets, row, strict=True))
        print(f"| {row[0][0]} |", *cells, flush=True)


if __name__ == "__main__":
    set_up_engine()
    print_table([DescribedSet.of(read_set(Path(folder))) for folder in sys.argv[1:]])
