"""Query time, memory and the time to add a photo, as a collection grows.

usage: python -m benchmarks.scale SET HOME POOL... [--sizes 10000 100000] [--queries 200]

HOME is a data folder to which the location set SET was added with --public. It is grown in place, by about 60 kB a
photo. The extra photos are mixtures of real features from the photos in the POOL folders, so posting lists keep their
skew. Times are CPU time on one thread.
"""

import argparse
import dataclasses
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import django
import numpy as np
import psutil

from benchmarks.processes import private_bytes, use_home
from geo.evaluation.sets import SetQuery, read_set
from search.common.geometry import distance_m
from search.formats.decode import decode
from search.vision.features.description import Description
from search.vision.parameters import SHORTLISTING, Budget

POOL_PHOTOS_EACH = 200
ADDED_PHOTOS = 40
BATCH = 1000
EXHAUSTIVE = Budget(vectors=10**9, sift_postings=10**12, patch_postings=10**12)


def synthesise(pool: Sequence[Description], generator: np.random.Generator) -> Description:
    base, *others = (pool[k] for k in generator.choice(len(pool), 4, replace=False))

    def mixed(name: str) -> np.ndarray:
        codes = np.concatenate([getattr(photo, name) for photo in (base, *others)])
        codes = codes[generator.choice(len(codes), len(getattr(base, name)), replace=False)]
        return codes ^ np.bitwise_and.reduce(generator.integers(0, 2**64, (3, *codes.shape), np.uint64))

    vector = 2 * base.vector + others[0].vector + generator.normal(0, 0.04, len(base.vector)).astype(np.float32)
    return dataclasses.replace(
        base, sift=mixed("sift"), patches=mixed("patches"), vector=vector / np.linalg.norm(vector)
    )


def grow(size: int, pool: Sequence[Description]) -> None:
    from django.db import transaction

    from search.engine.indexing import refresh_index
    from search.models import Features, IndexEntry, Photo

    generator = np.random.default_rng(size)
    while (missing := size - Photo.objects.count()) > 0:
        places = generator.uniform((-50, 20), (40, 170), (min(missing, BATCH), 2))
        with transaction.atomic():
            photos = Photo.objects.bulk_create(
                Photo(name="synthetic", width=640, height=480, latitude=north, longitude=east, public=True)
                for north, east in places
            )
            Features.objects.bulk_create(Features(photo=p, data=synthesise(pool, generator).to_bytes()) for p in photos)
            IndexEntry.objects.bulk_create(
                IndexEntry(photo=photo, model=pool[0].model, quality="fast", linked=True) for photo in photos
            )
    refresh_index()


def time_queries(queries: Sequence[SetQuery]) -> tuple[float, float]:
    """Milliseconds each, and private megabytes. Run it in a process that does nothing else."""
    django.setup()
    from geo.locate.locating import locate

    def ask(query: SetQuery) -> None:
        locate(query.path.read_bytes(), name="", public_only=True)

    ask(queries[0])
    start = time.process_time()
    for query in queries:
        ask(query)
    return 1000 * (time.process_time() - start) / len(queries), private_bytes(psutil.Process()) / 10**6


def recall(queries: Sequence[SetQuery], photos: Sequence[Description], budget: Budget) -> float:
    from geo.locate.estimate import estimate_places
    from search.engine.snapshot import current_snapshot

    snapshot, right = current_snapshot(), 0
    catalogue = dataclasses.replace(snapshot.catalogue, budget=budget)
    for query, photo in zip(queries, photos, strict=True):
        hits = catalogue.find(photo, snapshot.live, SHORTLISTING.photos, finalists=SHORTLISTING.finalists)
        best = estimate_places(hits, catalogue.positions[hits.rows], snapshot.sharing(hits.rows, False))[0].location
        right += distance_m(query.position, (best.latitude, best.longitude)) <= 25
    return 100 * right / len(queries)


def located(queries: Sequence[SetQuery]) -> str:
    """How many are `located` rightly, and how many wrongly."""
    from geo.evaluation.outcomes import RIGHT_M
    from geo.locate.locating import locate

    answers = [(query, locate(query.path.read_bytes(), name="", public_only=True)) for query in queries]
    places = [(query, answer.location.position) for query, answer in answers if answer.status == "located"]
    right = sum(distance_m(query.position, position) <= RIGHT_M for query, position in places)
    return f"{right}, {len(places) - right}"


def time_adding(files: Sequence[Path]) -> float:
    """Importing, indexing and linking, without the refresh's other steps. The photos are removed again."""
    from search.collection.ingest import ingest_file
    from search.collection.removal import remove_source
    from search.engine.graph import link_photos, unlinked_photo_ids
    from search.engine.indexing import index_new_photos, refresh_index
    from search.models import Source

    source = Source.objects.create(name="timed", kind=Source.Kind.FILES)
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(shutil.copy(file, folder)) for file in files]
        start = time.process_time()
        for copy in copies:
            ingest_file(source, copy)
        index_new_photos()
        refresh_index()
        link_photos(unlinked_photo_ids())
        elapsed = time.process_time() - start
    remove_source(source)
    refresh_index()
    return 1000 * elapsed / len(files)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("set", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("pool", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args()
    use_home(options.home)
    django.setup()
    from search.engine.describing import describe
    from search.models import Photo

    everything = read_set(options.set).queries
    queries = [query for query in everything if query.covered][: options.queries]
    elsewhere = [query.path for query in everything if not query.covered]
    files = [file for folder in options.pool for file in sorted(folder.iterdir())[:POOL_PHOTOS_EACH]]
    pool = [describe(decode(file.read_bytes()).pixels) for file in [*elsewhere, *files]]
    photos = [describe(decode(query.path.read_bytes()).pixels) for query in queries]

    print("| Photos | Query, ms | Recall at 25 m | Exhaustive | Located rightly, wrongly | Adding, ms | Private MB |")
    print("|---|---|---|---|---|---|---|")
    for size in [0, *options.sizes]:
        grow(size, pool)
        with multiprocessing.get_context("spawn").Pool(1) as searcher:
            query_ms, memory = searcher.apply(time_queries, [queries[:40]])
        recalls = " | ".join(f"{recall(queries, photos, budget):.1f}%" for budget in (Budget(), EXHAUSTIVE))
        adding_ms = time_adding(elsewhere[:ADDED_PHOTOS])
        row = f"{query_ms:.0f} | {recalls} | {located(queries)} | {adding_ms:.0f} | {memory:.0f}"
        print(f"| {Photo.objects.count():,} | {row} |", flush=True)


if __name__ == "__main__":
    main()
