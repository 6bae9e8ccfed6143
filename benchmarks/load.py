"""Two cores against one, queries during a bulk import, and a crowd of clients. It needs an idle machine.

python -m benchmarks.load SET [--photos N] [--seconds S] [--crowd-seconds S] [--clients N] [--rows ROW...]
"""

import argparse
import csv
import itertools
import os
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

from benchmarks.processes import Metered, cpu_ms_of, curator_token, private_bytes, running, serving, use_home
from geo.evaluation.sets import read_set
from search.common.geometry import Position

ROWS = ["workers", "crowd", "import"]
QUERIES = 40
FLAT = 1.1  # the most that memory may grow from the second fifth of the run to the last
DEFAULTS = {"VISEARCH_THREADS": "", "VISEARCH_WORKERS": "", "VISEARCH_OFFLINE": "1"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder as `visearch evaluate` takes it")
    parser.add_argument("--photos", type=int, default=400, help="in the collection; the rest are the bulk import")
    parser.add_argument("--seconds", type=float, default=30, help="of queries, when idle and again when importing")
    parser.add_argument("--crowd-seconds", type=float, default=300)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--web-processes", default="1")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    options = parser.parse_args()
    photo_set, met = read_set(options.set), []
    references = list(photo_set.references.items())
    if "import" in options.rows and len(references) <= options.photos:
        parser.error(f"The set has {len(references)} photos, which leaves none to import. Lower --photos.")
    queries = [query.path.read_bytes() for query in photo_set.queries[:QUERIES]]
    with TemporaryDirectory(prefix="visearch-load-") as folder:
        work = Path(folder)
        collection = _write_list(work / "collection.csv", references[: options.photos])
        if "workers" in options.rows:
            use_home(work / "warm-up")  # builds the model and compiles the kernels, once per machine
            cpu_ms_of("add", _write_list(work / "few.csv", references[:4]))
            one = _add(use_home(work / "one"), collection, cores=1)
        two = _add(use_home(work / "two"), collection, cores=2)
        if "workers" in options.rows:
            text = f"{two[0]:.1f} photos/s against {one[0]:.1f}: {two[0] / one[0]:.2f} times"
            whole = f"the whole command took {two[1]:.1f} s against {one[1]:.1f}: {one[1] / two[1]:.2f} times"
            met.append(_report("Two cores", f"{text}; {whole} (target 1.8)", one[1] >= 1.8 * two[1]))
        curator = {"Authorization": f"Bearer {curator_token()}"}
        settings = DEFAULTS | {"VISEARCH_PROXIES": "1", "VISEARCH_WEB_PROCESSES": options.web_processes}
        with serving(**settings) as (server, api):
            while api.get("status/", headers=curator).json()["active_jobs"]:
                time.sleep(0.2)
            if "crowd" in options.rows:
                met.append(_crowd(server, api, queries, options.clients, options.crowd_seconds))
            if "import" in options.rows:
                bulk = _write_list(work / "bulk.csv", references[options.photos :])
                met.append(_during_import(api, curator, queries, bulk, options.seconds))
    sys.exit(not all(met))


def _report(row: str, text: str, met: bool) -> bool:
    print(f"{row}: {text}. {'Met' if met else 'MISSED'}.", flush=True)
    return met


def _write_list(path: Path, photos: Iterable[tuple[Path, Position | None]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(photo, *(position or ("", ""))) for photo, position in photos]
        csv.writer(file).writerows([("file", "latitude", "longitude"), *rows])
    return path


def _add(home: Path, photos: Path, *, cores: int) -> tuple[float, float]:
    """Photos a second once the workers are going, and the seconds of the whole command, graph and landmarks too."""
    start, seen_at = time.monotonic(), {}
    with running("add", photos, "--public", VISEARCH_WORKERS=str(cores)) as command:
        if hasattr(os, "sched_setaffinity"):  # its workers inherit this
            os.sched_setaffinity(command.process.pid, sorted(os.sched_getaffinity(0))[:cores])
        while command.process.poll() is None:
            address = f"{(home / 'visearch.sqlite3').as_uri()}?mode=ro"
            with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as database:
                (count,) = database.execute("SELECT count(*) FROM search_photo").fetchone()
                seen_at.setdefault(count, time.monotonic())
            time.sleep(0.1)
    if command.process.returncode:
        raise subprocess.CalledProcessError(command.process.returncode, command.process.args)
    first, last = min(count for count in seen_at if count), max(seen_at)
    return (last - first) / (seen_at[last] - seen_at[first]), time.monotonic() - start


def _ask(api: httpx.Client, photo: bytes, client: int = 0) -> tuple[str, float, float]:
    """The outcome, the seconds that it took, and the seconds that the server asks to be left alone."""
    start, address = time.monotonic(), {"X-Forwarded-For": f"2001:db8:{client:x}::1"}
    try:
        reply = api.post("locate/", files={"photo": ("q.jpg", photo)}, headers=address)
    except httpx.TransportError as error:
        return type(error).__name__, time.monotonic() - start, 1
    wait = float(reply.headers.get("Retry-After", 0))
    refused = reply.status_code in (429, 503) and wait > 0
    outcome = "answered" if reply.is_success else "refused" if refused else f"status {reply.status_code}"
    return outcome, time.monotonic() - start, wait


def _keep_asking(
    api: httpx.Client, photos: list[bytes], seconds: float, client: int = 0, go_on: Callable[[], bool] = lambda: True
) -> list[tuple[str, float]]:
    end, results = time.monotonic() + seconds, []
    for photo in itertools.islice(itertools.cycle(photos), client, None):
        outcome, took, wait = _ask(api, photo, client)
        results.append((outcome, took))
        time.sleep(wait)
        if time.monotonic() > end or not go_on():
            break
    return results


def _p95_ms(results: list[tuple[str, float]], outcome: str = "answered") -> float:
    return 1000 * float(np.percentile([took for each, took in results if each == outcome] or [np.nan], 95))


def _crowd(server: Metered, api: httpx.Client, photos: list[bytes], clients: int, seconds: float) -> bool:
    web = [each for each in psutil.Process(server.process.pid).children() if "spawn_main" in " ".join(each.cmdline())]
    memory = []
    with ThreadPoolExecutor(clients) as threads:
        futures = [threads.submit(_keep_asking, api, photos, seconds, client) for client in range(clients)]
        while not all(future.done() for future in futures):
            memory.append(sum(private_bytes(each) for each in web) / 1e6)
            time.sleep(seconds / 100)
    results = [result for future in futures for result in future.result()]
    outcomes = Counter(outcome for outcome, _ in results)
    peaks = [fifth.max() for fifth in np.array_split(np.array(memory), 5)]
    text = (
        f"{dict(outcomes)}; 95th percentile {_p95_ms(results):.0f} ms for an answer and "
        f"{_p95_ms(results, 'refused'):.0f} ms for a refusal; peak private MB in each fifth of the run "
        + ", ".join(f"{peak:.0f}" for peak in peaks)
    )
    clean = outcomes["answered"] > 0 and set(outcomes) <= {"answered", "refused"}
    return _report(f"{clients} clients for {seconds:g} s", text, clean and 0 < peaks[-1] <= FLAT * peaks[1])


def _during_import(api: httpx.Client, curator: dict[str, str], photos: list[bytes], bulk: Path, seconds: float) -> bool:
    for photo in photos[:3]:
        _ask(api, photo)
    idle = _keep_asking(api, photos, seconds)
    job = api.post("sources/", json={"path": str(bulk), "public": True}, headers=curator).raise_for_status().json()

    def progress() -> tuple[bool, int]:
        now = api.get(f"jobs/{job['id']}/", headers=curator).json()
        return now["state"] in ("queued", "running"), now["counts"].get("added", 0)

    while progress() == (True, 0):
        time.sleep(0.2)
    before, start = progress()[1], time.monotonic()
    busy = _keep_asking(api, photos, seconds, go_on=lambda: progress()[0])
    added, took = progress()[1] - before, time.monotonic() - start
    ratio, errors = _p95_ms(busy) / _p95_ms(idle), sum(outcome != "answered" for outcome, _ in idle + busy)
    text = (
        f"95th percentile {_p95_ms(busy):.0f} ms of {len(busy)} queries, against {_p95_ms(idle):.0f} ms of {len(idle)} "
        f"when idle: {ratio:.2f} times (target 2.5); {errors} errors; {added} photos were added in those {took:.0f} s"
    )
    return _report("Queries during an import", text, ratio <= 2.5 and not errors and added > 0)


if __name__ == "__main__":
    main()
