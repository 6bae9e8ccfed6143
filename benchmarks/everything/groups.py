"""Runs each group, a module of this package, in a process and a data folder of its own."""

import multiprocessing
import os
import shutil
import signal
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from benchmarks.everything.bench import Bench
from benchmarks.processes import use_home
from visearch_site.home import prepare_home

WITH_REAL_PHOTOS = ("start", "locating", "adding", "albums", "dense", "tools", "details", "prints", "curating")
FROM_EMPTY = ("rescan", "catalogues", "finding", "exports", "pages", "growing", "gazetteer")
WITH_THE_WORLD = ("guessing",)
GROUPS = WITH_REAL_PHOTOS + FROM_EMPTY + WITH_THE_WORLD
LONGEST_GROUP_S = 1800


def run_group(bench: Bench, start_from: Path | None) -> list[dict]:
    """It works on a copy of the data folder `start_from`, or in a new one."""
    began = time.monotonic()
    bench.work.mkdir()
    if start_from:
        shutil.copytree(start_from, bench.home)
    use_home(bench.home)
    process = multiprocessing.get_context("spawn").Process(target=_measure, args=[bench])
    process.start()
    process.join()
    if process.exitcode:
        bench.write(what="The rest of this group", error=f"It ended with status {process.exitcode}.")
    rows = bench.rows()
    shutil.rmtree(bench.work, ignore_errors=True)
    print(f"{bench.group}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    return rows


def _measure(bench: Bench) -> None:
    def give_up(*_: object) -> NoReturn:
        sys.exit(f"{bench.group} took over {LONGEST_GROUP_S} s.")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(LONGEST_GROUP_S)
    os.environ["VISEARCH_ALLOWED_HOSTS"] = "testserver"
    prepare_home()
    import_module(f"benchmarks.everything.{bench.group}").measure(bench)
