"""Sets the index of global vectors beside faiss's memory-mapped ones, with a selector for the photos that may be seen.

usage: python -m benchmarks.vector_index SET [--photos N]

The set's vectors are mixed and jittered into N, in full segments. Every method compares the same number of vectors, the
search's budget. Recall is the share of the true shortlist that it finds. Times are CPU time on one thread.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import DescribedSet, set_up_engine
from geo.evaluation.sets import read_set
from search.vision.indexing.segment import ITERATIONS, PHOTOS_PER_CELL, Vectors
from search.vision.parameters import BUDGET, SHORTLISTING
from search.vision.ranking.fusion import top

SEGMENT_PHOTOS = 10_000
VISIBLE_SHARES = (1.0, 0.2, 0.01)
Floats = NDArray[np.float32]
Scorer = Callable[[Floats, NDArray[np.bool_], int], Floats]  # as `Vectors.similarity`
Built = tuple[Scorer, int]  # and its bytes


def synthesise(real: Floats, count: int, rng: np.random.Generator) -> Floats:
    first, second = real[rng.integers(len(real), size=(2, count))]
    mixed = 2 * first + second + 0.04 * rng.standard_normal(first.shape, np.float32)
    return np.asarray(mixed / np.linalg.norm(mixed, axis=1, keepdims=True))


def own_cells(vectors: Floats) -> Built:
    built = Vectors.build(vectors)
    return built.similarity, built.exact.nbytes + built.centres.nbytes + built.cells.nbytes


def faiss_cells(vectors: Floats, encoding: str) -> Built:
    cells = len(vectors) // PHOTOS_PER_CELL
    index = faiss.index_factory(vectors.shape[1], f"IVF{cells},{encoding}", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.min_points_per_centroid = ITERATIONS, 1
    index.train(vectors)
    index.add(vectors)
    with tempfile.NamedTemporaryFile() as file:
        faiss.write_index(index, file.name)
        mapped, size = faiss.read_index(file.name, faiss.IO_FLAG_MMAP_IFC), Path(file.name).stat().st_size

    def similarity(vector: Floats, allowed: NDArray[np.bool_], budget: int) -> Floats:
        bits = np.packbits(allowed, bitorder="little")
        selector = faiss.IDSelectorBitmap(bits)
        options = faiss.SearchParametersIVF(sel=selector, nprobe=cells, max_codes=budget)
        [found], [rows] = mapped.search(vector[None], SHORTLISTING.photos, params=options)
        scores = np.full(len(allowed), -1, np.float32)
        scores[rows[rows >= 0]] = found[rows >= 0]
        return scores

    return similarity, size


METHODS: dict[str, Callable[[Floats], Built]] = {
    "visearch's cells": own_cells,
    "faiss IVF, 32 bits": lambda vectors: faiss_cells(vectors, "Flat"),
    "faiss IVF, 8 bits": lambda vectors: faiss_cells(vectors, "SQ8"),
}


def measure(scorers: list[Scorer], vectors: Floats, queries: Floats, allowed: NDArray[np.bool_]) -> str:
    masks, share = np.split(allowed, len(scorers)), BUDGET.vectors / allowed.sum()

    def scores(query: Floats) -> Iterator[Floats]:
        for scorer, mask in zip(scorers, masks, strict=True):
            yield scorer(query, mask, int(share * np.count_nonzero(mask)) + 1)

    list(scores(queries[0]))
    start = time.process_time()
    found = [np.concatenate(list(scores(query))) for query in queries]
    elapsed_ms = 1000 * (time.process_time() - start) / len(queries)
    shared = [
        np.isin(top(got[allowed], SHORTLISTING.photos), top(true[allowed], SHORTLISTING.photos)).mean()
        for got, true in zip(found, queries @ vectors.T, strict=True)
    ]
    return f"{100 * np.mean(shared):.1f}%, {elapsed_ms:.1f} ms"


def print_table(described: DescribedSet, photos: int) -> None:
    faiss.omp_set_num_threads(1)
    rng, segments = np.random.default_rng(0), max(photos // SEGMENT_PHOTOS, 1)
    vectors = synthesise(np.stack([photo.vector for photo in described.references]), segments * SEGMENT_PHOTOS, rng)
    queries, draws = np.stack([photo.vector for photo in described.queries]), rng.random(len(vectors))
    print("| Index | Bytes a photo |", *(f"{share:.0%} visible |" for share in VISIBLE_SHARES))
    print("|---" * (len(VISIBLE_SHARES) + 2) + "|")
    for name, build in METHODS.items():
        scorers, sizes = zip(*map(build, np.split(vectors, segments)), strict=True)
        cells = (f"{measure(list(scorers), vectors, queries, draws < share)} |" for share in VISIBLE_SHARES)
        print(f"| {name} | {sum(sizes) / len(vectors):,.0f} |", *cells, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("set", type=Path)
    parser.add_argument("--photos", type=int, default=100_000)
    arguments = parser.parse_args()
    set_up_engine()
    print_table(DescribedSet.of(read_set(arguments.set)), arguments.photos)
