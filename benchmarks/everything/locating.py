"""One photo, through the API, the pages, the command and Python."""

import os
import time
from functools import partial
from pathlib import Path
from statistics import median

import visearch
from benchmarks.everything.bench import Bench, Floor, cpu_ms, cpu_ms_each
from benchmarks.everything.formats import LARGE_JPEG, measure_kinds
from benchmarks.everything.inputs import SMALL
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import program_ms
from geo.evaluation.running import PROGRAM
from geo.locate.locating import locate

FOLDER_PHOTOS = 24
CLOCK_ROUNDS = 6


def measure(bench: Bench) -> None:
    small, large = bench.inputs.scenes(SMALL), bench.inputs.scenes("12 MP JPEG")
    action = Floor("the action, with no HTTP", partial(cpu_ms_each, _locate, small))
    with running_site(bench) as site:
        bench.row(SMALL, "API", lambda: site.query.ms, action, at_most=1.15)
        measure_kinds(bench, "API", site.locate_ms)
        _measure_pages(bench, site, small, large)
    by_command = Floor("a 640 px JPEG", partial(command_ms, small))
    bench.row(f"{SMALL}, start-up aside", "command", lambda: by_command.ms, action, at_most=1.15)
    bench.row("12 MP JPEG, start-up aside", "command", partial(command_ms, large), by_command, at_most=LARGE_JPEG)
    collection = visearch.open(bench.home)
    bench.row(SMALL, "Python", partial(cpu_ms_each, collection.locate, small), action, at_most=1.15)
    frame_ms = partial(cpu_ms, partial(collection.locate_all, *small), repeats=3)
    bench.row(f"{SMALL}, in a GeoDataFrame", "Python", lambda: frame_ms() / len(small), action, at_most=1.15)
    one_core = Floor("one core", partial(_clock_ms, bench, cores=1))
    bench.row("640 px JPEG on two cores, by the clock", "API", partial(_clock_ms, bench, 2), one_core, at_most=1 / 1.5)


def _measure_pages(bench: Bench, site: Site, small: list[Path], large: list[Path]) -> None:
    def details_ms() -> float:
        return site.mean_ms(partial(site.ask, "GET", f"{site.send('/', small[0])['url']}details/{best()}/"))

    def best() -> int:
        return site.send("locate/", small[0])["similar"][0]["id"]

    def evidence_ms() -> float:
        return site.mean_ms(partial(site.send, f"photos/{best()}/evidence/", small[0]))

    def search_with_ms() -> float:
        return site.mean_ms(partial(site.ask, "POST", f"/photos/{best()}/search/"))

    def region_ms() -> float:
        return site.each_ms(partial(site.send, "locate/", data={"box": "1000,500,3000,2500"}), large)

    page = Floor("a 640 px JPEG", partial(site.result_ms, small))
    bench.row(f"{SMALL}, outlined and kept, and its result", "page", lambda: page.ms, site.query, at_most=1.5)
    bench.row("The same for a 12 MP JPEG", "page", partial(site.result_ms, large), page, at_most=LARGE_JPEG)
    guide_ms = partial(site.each_ms, partial(site.send, "/guide/"), small)
    bench.row("The guide, with outlines", "page", guide_ms, site.query, at_most=1.5)
    bench.row("Searching with a photo of the collection", "page", search_with_ms, site.query, at_most=1.5)
    bench.row("A region of a 12 MP JPEG", "API", region_ms, site.query, at_most=2)
    bench.row("The evidence for one match", "page", details_ms, site.query, at_most=1)
    bench.row("The evidence for one match", "API", evidence_ms, site.query, at_most=1)


def _locate(photo: Path) -> None:
    locate(photo.read_bytes(), name=photo.name, public_only=True)


def command_ms(files: list[Path], *options: str, further: int = FOLDER_PHOTOS) -> float:
    """For each further photo."""
    many = files * (1 + further // len(files))
    command = *PROGRAM, "locate", "--format", "jsonl", *options
    few_ms, many_ms = (program_ms(*command, *paths) for paths in (files, many))
    return (many_ms - few_ms) / (len(many) - len(files))


def _clock_ms(bench: Bench, cores: int) -> float:
    """With as many threads as the server chooses for that many cores. It means nothing on a busy machine."""
    available = sorted(os.sched_getaffinity(0))
    if len(available) < cores:
        raise RuntimeError(f"This needs {cores} cores.")
    os.sched_setaffinity(0, available[:cores])
    try:
        with running_site(bench, VISEARCH_THREADS="") as site:

            def round_ms() -> float:
                began, photos = time.perf_counter(), bench.inputs.scenes(SMALL)
                for photo in photos:
                    site.send("locate/", photo)
                return 1000 * (time.perf_counter() - began) / len(photos)

            return median(round_ms() for _ in range(CLOCK_ROUNDS))
    finally:
        os.sched_setaffinity(0, available)
