"""What a query, a small change, an idle refresh and a backup cost in a large collection, against one of 1,000.

usage: python -m benchmarks.growth SET FOLDER POOL... [--size 1000000] [--queries 200] [--backup]

Both collections hold 1,000 references of the location set SET. The rest of the large one is `benchmarks.bulk`, mixed
from the set's uncovered queries and the photos in the POOL folders. They are made in FOLDER unless they are there
already. Times are CPU time on one thread.
"""

import argparse
import csv
import dataclasses
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import django
import psutil

from benchmarks.processes import SAMPLE_S, cpu_ms_of, private_bytes, running, use_home
from benchmarks.table import markdown_table
from geo.evaluation.sets import SetQuery, read_set
from search.common.geometry import distance_m
from search.formats.decode import decode
from search.vision.parameters import BUDGET, SHORTLISTING, Budget

SMALL, ADDED, ROUNDS, POOL_PHOTOS_EACH = 1000, 10, 2, 200
EXHAUSTIVE = Budget(vectors=10**9, sift_postings=10**12, patch_postings=10**12)


def _grow(size: int, pool: Sequence[Path]) -> None:
    from benchmarks.bulk import grow_to

    grow_to(size, pool)


def _answering(queries: Sequence[SetQuery]) -> dict[str, float]:
    from geo.evaluation.outcomes import RIGHT_M
    from geo.locate.locating import locate

    def error_m(query: SetQuery) -> float | None:
        answer = locate(query.path.read_bytes(), name="", public_only=True)
        return distance_m(query.position, answer.location.position) if answer.status == "located" else None

    error_m(queries[-1])
    start = time.process_time()
    errors = [error for error in map(error_m, queries) if error is not None]
    return {
        "A query, ms": 1000 * (time.process_time() - start) / len(queries),
        "Private memory of the searching process, MB": private_bytes(psutil.Process()) / 10**6,
        "Queries `located` rightly": sum(error <= RIGHT_M for error in errors),
        "Queries `located` wrongly": sum(error > RIGHT_M for error in errors),
    }


def _recall(queries: Sequence[SetQuery]) -> dict[str, float]:
    """Without the second look."""
    from geo.evaluation.outcomes import NEAR_M
    from geo.locate.estimate import estimate_places
    from search.engine.describing import describe
    from search.engine.snapshot import current_snapshot

    snapshot, photos = current_snapshot(), [describe(decode(query.path.read_bytes()).pixels) for query in queries]

    def right(budget: Budget) -> int:
        catalogue, count = dataclasses.replace(snapshot.catalogue, budget=budget), 0
        for query, photo in zip(queries, photos, strict=True):
            hits = catalogue.find(photo, snapshot.live, SHORTLISTING.photos, finalists=SHORTLISTING.finalists)
            places = estimate_places(hits, catalogue.positions[hits.rows], snapshot.sharing(hits.rows, False))
            count += any(distance_m(query.position, best.location.position) <= NEAR_M for best in places[:1])
        return count

    return {"Best guesses within 25 m": right(BUDGET), "The same, by exhaustive search": right(EXHAUSTIVE)}


def _refresh_ms() -> dict[str, float]:
    """In a worker that has done one before."""
    from benchmarks.everything.bench import cpu_ms
    from search.jobs import request_refresh
    from search.jobs.bookmarks import drop_bookmarks
    from search.jobs.running import work

    return {
        "An idle refresh, ms": cpu_ms(lambda: (request_refresh(), work()), repeats=5),
        "A refresh that looks at every photo, ms": cpu_ms(lambda: (drop_bookmarks(), request_refresh(), work())),
    }


def _removal_ms() -> dict[str, float]:
    """With the refresh that purges it from the index. In the large collection, its segment is a full one."""
    from benchmarks.everything.bench import cpu_ms
    from search.collection.removal import remove_photos
    from search.jobs.running import work
    from search.models import Photo

    def remove() -> None:
        remove_photos([Photo.objects.filter(pk__gt=Photo.objects.latest("pk").pk // 2).earliest("pk").pk])
        work()

    return {"Removing a photo, ms": cpu_ms(remove, repeats=3)}


def _in_a_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1, django.setup) as process:
        return process.apply(function, arguments)


def _add_ms(rows: list[dict[str, str]], folder: Path) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".csv", dir=folder, newline="", delete=False) as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return cpu_ms_of("add", "--public", file.name)


def _peak_mb(*arguments: str | Path) -> float:
    with running(*arguments) as command:
        process, peak = psutil.Process(command.process.pid), 0
        while command.process.poll() is None:
            peak = max(peak, private_bytes(process))
            time.sleep(SAMPLE_S)
    if command.process.returncode:
        raise RuntimeError(f"visearch {arguments[0]} failed.")
    return peak / 10**6


def _backup_mb(folder: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        making = _peak_mb("backup", backup := Path(scratch, "backup"))
        use_home(Path(scratch, "restored"))
        return {"`backup`, peak private memory, MB": making, "`restore`, the same": _peak_mb("restore", backup)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pool", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--backup", action="store_true", help="also back up and restore, which takes thrice the room")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(exist_ok=True)
    with (options.set / "reference.csv").open(newline="") as file:
        rows = [row | {"file": str(options.set.resolve() / row["file"])} for row in csv.DictReader(file)]
    small, large = homes = [folder / str(size) for size in (SMALL, options.size)]
    everything = read_set(options.set).queries
    if not small.exists():
        use_home(small)
        _add_ms(rows[:SMALL], folder)
    if not large.exists():
        pool = [query.path for query in everything if not query.covered]
        pool += [file for each in options.pool for file in sorted(each.iterdir())[:POOL_PHOTOS_EACH]]
        use_home(shutil.copytree(small, large))
        _in_a_new_process(_grow, options.size, pool)
    queries = [query for query in everything if query.covered][: options.queries]
    first = SMALL + ADDED * len(list(folder.glob("*.csv")))  # past those that an earlier run added
    measured = []
    for home in homes:
        use_home(home)
        figures = _in_a_new_process(_answering, queries) | _in_a_new_process(_recall, queries)
        adding = [_add_ms(rows[first + ADDED * k :][:ADDED], folder) for k in range(ROUNDS)]
        figures |= {f"A whole `add` of {ADDED} photos, ms": median(adding), **_in_a_new_process(_refresh_ms)}
        figures |= _in_a_new_process(_removal_ms)
        measured.append(figures | (_backup_mb(folder) if options.backup else {}))
    few, many = measured
    ratios = {what: f"{many[what] / few[what]:.2f}" if few[what] else "" for what in few}
    cells = ((what, f"{few[what]:,.0f}", f"{many[what]:,.0f}", ratios[what]) for what in few)
    print(markdown_table(("", f"{SMALL:,} photos", f"{options.size:,}", "Ratio"), cells))


if __name__ == "__main__":
    main()
