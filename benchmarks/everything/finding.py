"""Finding photos by their words, as a catalogue with no pixels grows a hundredfold. `pages` has Explore's search."""

from functools import partial

from django.test import Client

import visearch
from benchmarks.everything.bench import Bench, Floor, Timing, cpu_ms
from benchmarks.everything.rows import LARGE
from benchmarks.processes import program_ms
from benchmarks.words import grow
from geo.evaluation.running import PROGRAM

FEW, REPEATS, PAGE = 1000, 11, 20


def measure(bench: Bench) -> None:
    collection, visitor, size = visearch.open(bench.home), Client(), bench.count(LARGE)

    def ask(**parameters: object) -> None:
        if not visitor.get("/api/v1/photos/", parameters).json()["results"]:
            raise RuntimeError("Nothing was found.")

    def api(**parameters: object) -> Timing:
        return partial(cpu_ms, partial(ask, **parameters), REPEATS)

    timings = {
        ("A word in 30% of titles", "API"): api(q="street"),
        ("The same, in 60 years", "API"): api(q="street", year_from=1880, year_to=1939),
        ("The same, oldest first", "API"): api(q="street", order="oldest"),
        ("A word in 30% of titles", "command"): partial(program_ms, *PROGRAM, "find", "street"),
        ("A word in 30% of titles", "Python"): partial(cpu_ms, partial(collection.find, "street", top=PAGE), REPEATS),
    }
    grow(FEW)
    small = {key: timing() for key, timing in timings.items()}
    grow(size)
    for (what, through), timing in timings.items():
        few = Floor(f"{FEW:,} photos", partial(small.get, (what, through)))
        bench.row(f"{what}, with {size:,} photos", through, timing, few, at_most=2)
