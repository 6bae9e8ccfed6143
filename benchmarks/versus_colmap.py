"""Runs visearch and COLMAP on the same photos, each held to one core, and prints a Markdown table."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.measurement import Measurement, subset
from benchmarks.table import compare, to_markdown
from geo.evaluation.sets import PhotoSet, read_set
from search.common.errors import UnreadableInput

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def main() -> None:
    options = _options()
    os.environ.update(ONE_THREAD)
    with TemporaryDirectory(prefix="visearch-benchmark-") as work:
        sets = {name: read_set(options.data / name) for name in options.sets}
        if options.limit:
            sets = {name: subset(whole, options.limit, Path(mkdtemp(dir=work))) for name, whole in sets.items()}
        results = _run_both(sets, Path(work), options.vocabulary.resolve())
    rows = [row for name, (ours, theirs) in results.items() for row in compare(name, ours, theirs)]
    sizes = ", ".join(f"{name} {len(s.references):,} and {len(s.queries):,}" for name, s in sets.items())
    print(f"{to_markdown(rows)}\n\nReferences and queries: {sizes}. pycolmap {version('pycolmap')}.")
    if options.limit:
        print("This is a subset. The targets are for the whole sets.")
    measured = {name: {"visearch": asdict(ours), "colmap": asdict(theirs)} for name, (ours, theirs) in results.items()}
    summary = {"limit": options.limit, "rows": list(map(asdict, rows)), "measurements": measured}
    options.json.write_text(json.dumps(summary, indent=2))
    print(f"JSON: {options.json}", file=sys.stderr)


def _options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.versus_colmap", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("vocabulary", type=Path, help="a COLMAP vocabulary tree")
    parser.add_argument("--sets", nargs="+", default=["oxford", "london"], metavar="NAME", help="default: %(default)s")
    parser.add_argument("--limit", type=int, metavar="N", help="use only N photos of each set, queries included")
    parser.add_argument("--json", type=Path, metavar="PATH", help="default: a temporary file")
    options = parser.parse_args()
    if not options.vocabulary.is_file():
        parser.error(f"{options.vocabulary} is not a file")
    if options.limit is not None and options.limit < 3:
        parser.error("--limit must be 3 or more")
    options.json = options.json or Path(mkdtemp(prefix="visearch-benchmark-")) / "figures.json"
    if not os.access(options.json.absolute().parent, os.W_OK):
        parser.error(f"{options.json} cannot be written")
    return options


def _run_both(sets: dict[str, PhotoSet], work: Path, vocabulary: Path) -> dict[str, tuple[Measurement, Measurement]]:
    cores = sorted(os.sched_getaffinity(0))
    with _one_core(cores[0]) as ours, _one_core(cores[-1]) as theirs:
        futures = {
            name: (
                ours.submit(_run_side, "visearch", photo_set, work),
                theirs.submit(_run_side, "colmap", photo_set, work, vocabulary),
            )
            for name, photo_set in sets.items()
        }
        try:
            return {name: (mine.result(), peer.result()) for name, (mine, peer) in futures.items()}
        finally:
            for side in (ours, theirs):
                side.shutdown(cancel_futures=True)


def _one_core(core: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, {core}), max_tasks_per_child=1)


def _run_side(engine: str, photo_set: PhotoSet, work: Path, *arguments: Path) -> Measurement:
    print(f"{engine}: starting {photo_set.folder.name}", file=sys.stderr)
    # Imported here so that neither engine's libraries are loaded into the other's process.
    side = import_module(f"benchmarks.{engine}_side")
    measurement: Measurement = side.measure(photo_set, Path(mkdtemp(dir=work)), *arguments)
    print(f"{engine}: finished {photo_set.folder.name}: {json.dumps(asdict(measurement))}", file=sys.stderr)
    return measurement


if __name__ == "__main__":
    try:
        main()
    except UnreadableInput as error:
        sys.exit(str(error))
