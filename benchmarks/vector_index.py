"""Sets the index of global vectors beside faiss's memory-mapped ones, with a selector for the photos that may be seen.

usage: python -m benchmarks.vector_index SET [--photos N]

The set's vectors are mixed and jittered into N, in full segments. Every method compares the same number of vectors, the
search's budget. Recall is the share of the true shortlist that it finds. Times are CPU time on one thread.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import DescribedSet, blend, set_up_engine
from geo.evaluation.sets import read_set
from search.vision.indexing.top import top
from search.vision.indexing.vectors import ITERATIONS, PHOTOS_PER_CELL, Vectors, similarity_within
from search.vision.parameters import BUDGET, SHORTLISTING

SEGMENT_PHOTOS = 10_000
VISIBLE_SHARES = (1.0, 0.2, 0.01)
Floats = NDArray[np.float32]
Scorer = Callable[[Floats, list[NDArray[np.bool_]]], Floats]  # given a query, and what is visible in each segment
Built = tuple[Scorer, int]  # and its bytes


def own_cells(segments: list[Floats]) -> Built:
    built = [Vectors.build(vectors) for vectors in segments]
    size = sum(each.exact.nbytes + each.centres.nbytes + each.cells.nbytes for each in built)
    return lambda vector, allowed: similarity_within(built, vector, allowed, BUDGET.vectors), size


def faiss_cells(segments: list[Floats], encoding: str) -> Built:
    indexes, sizes = zip(*(mapped_index(vectors, encoding) for vectors in segments), strict=True)

    def similarity(index: faiss.IndexIVF, vector: Floats, allowed: NDArray[np.bool_]) -> Floats:
        bits = np.packbits(allowed, bitorder="little")
        selector = faiss.IDSelectorBitmap(bits)
        options = faiss.SearchParametersIVF(sel=selector, nprobe=index.nlist, max_codes=BUDGET.vectors // len(indexes))
        [found], [rows] = index.search(vector[None], SHORTLISTING.photos, params=options)
        scores = np.full(len(allowed), -1, np.float32)
        scores[rows[rows >= 0]] = found[rows >= 0]
        return scores

    def scorer(vector: Floats, allowed: list[NDArray[np.bool_]]) -> Floats:
        return np.concatenate([similarity(index, vector, mask) for index, mask in zip(indexes, allowed, strict=True)])

    return scorer, sum(sizes)


def mapped_index(vectors: Floats, encoding: str) -> tuple[faiss.IndexIVF, int]:
    cells = len(vectors) // PHOTOS_PER_CELL
    index = faiss.index_factory(vectors.shape[1], f"IVF{cells},{encoding}", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.min_points_per_centroid = ITERATIONS, 1
    index.train(vectors)
    index.add(vectors)
    with tempfile.NamedTemporaryFile() as file:
        faiss.write_index(index, file.name)
        return faiss.read_index(file.name, faiss.IO_FLAG_MMAP_IFC), Path(file.name).stat().st_size


METHODS: dict[str, Callable[[list[Floats]], Built]] = {
    "visearch's cells, 8 bits": own_cells,
    "faiss IVF, 32 bits": lambda segments: faiss_cells(segments, "Flat"),
    "faiss IVF, 8 bits": lambda segments: faiss_cells(segments, "SQ8"),
}


def measure(scorer: Scorer, vectors: Floats, queries: Floats, allowed: NDArray[np.bool_]) -> str:
    masks = np.split(allowed, len(vectors) // SEGMENT_PHOTOS)
    scorer(queries[0], masks)
    start = time.process_time()
    found = [scorer(query, masks) for query in queries]
    elapsed_ms = 1000 * (time.process_time() - start) / len(queries)
    shared = [
        np.isin(top(got, SHORTLISTING.photos, allowed), top(true, SHORTLISTING.photos, allowed)).mean()
        for got, true in zip(found, queries @ vectors.T, strict=True)
    ]
    return f"{100 * np.mean(shared):.1f}%, {elapsed_ms:.1f} ms"


def print_table(described: DescribedSet, photos: int) -> None:
    faiss.omp_set_num_threads(1)
    rng, segments = np.random.default_rng(0), max(photos // SEGMENT_PHOTOS, 1)
    real = np.stack([photo.vector for photo in described.references])
    vectors = blend(*real[rng.integers(len(real), size=(2, segments * SEGMENT_PHOTOS))], rng)
    queries, draws = np.stack([photo.vector for photo in described.queries]), rng.random(len(vectors))
    print("| Index | Bytes a photo |", *(f"{share:.0%} visible |" for share in VISIBLE_SHARES))
    print("|---" * (len(VISIBLE_SHARES) + 2) + "|")
    for name, build in METHODS.items():
        scorer, size = build(np.split(vectors, segments))
        cells = (f"{measure(scorer, vectors, queries, draws < share)} |" for share in VISIBLE_SHARES)
        print(f"| {name} | {size / len(vectors):,.0f} |", *cells, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("set", type=Path)
    parser.add_argument("--photos", type=int, default=100_000)
    arguments = parser.parse_args()
    set_up_engine()
    print_table(DescribedSet.of(read_set(arguments.set)), arguments.photos)
