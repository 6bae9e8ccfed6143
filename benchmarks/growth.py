"""What a query, a small import, an idle refresh and a backup cost in a large collection, against one of 1,000.

usage: python -m benchmarks.growth SET FOLDER [--size 100000] [--backup]

Both collections hold 200 references of the location set SET, and the rest is `benchmarks.bulk`. They are made in
FOLDER, at about 60 kB a photo, unless they are there already. Times are CPU time on one thread.
"""

import argparse
import csv
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import django
import psutil

from benchmarks.processes import SAMPLE_S, cpu_ms_of, private_bytes, running, use_home
from benchmarks.scale import time_queries
from benchmarks.table import markdown_table
from geo.evaluation.sets import read_set

SMALL, REAL, ADDED, QUERIES, ROUNDS = 1000, 200, 10, 20, 2


def _grow(size: int) -> None:
    from benchmarks.bulk import grow_to

    grow_to(size)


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
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--backup", action="store_true", help="also back up and restore, which takes thrice the room")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(exist_ok=True)
    with (options.set / "reference.csv").open(newline="") as file:
        rows = [row | {"file": str(options.set.resolve() / row["file"])} for row in csv.DictReader(file)]
    small, large = homes = [folder / str(size) for size in (SMALL, options.size)]
    if not small.exists():
        use_home(small)
        _add_ms(rows[:REAL], folder)
        _in_a_new_process(_grow, SMALL)
    if not large.exists():
        use_home(shutil.copytree(small, large))
        _in_a_new_process(_grow, options.size)
    queries = [query for query in read_set(options.set).queries if query.covered][:QUERIES]
    first = REAL + ADDED * len(list(folder.glob("*.csv")))  # past those that an earlier run added
    measured = []
    for home in homes:
        use_home(home)
        query_ms, memory_mb = _in_a_new_process(time_queries, queries)
        adding = [_add_ms(rows[first + ADDED * k :][:ADDED], folder) for k in range(ROUNDS)]
        figures = {
            "A query, ms": query_ms,
            "Private memory of the searching process, MB": memory_mb,
            f"A whole `add` of {ADDED} photos, ms": median(adding),
            **_in_a_new_process(_refresh_ms),
        }
        measured.append(figures | (_backup_mb(folder) if options.backup else {}))
    few, many = measured
    cells = ((what, f"{few[what]:,.0f}", f"{many[what]:,.0f}", f"{many[what] / few[what]:.2f}") for what in few)
    print(markdown_table(("", f"{SMALL:,} photos", f"{options.size:,}", "Ratio"), cells))


if __name__ == "__main__":
    main()
