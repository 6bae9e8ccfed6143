"""Loading place names, beside pandas reading the same table and writing it to SQLite."""

import sys
from functools import partial

from benchmarks.everything.bench import Bench, Floor
from benchmarks.processes import program_ms
from geo.evaluation.running import PROGRAM

TABLES = {
    "Oxford's Wikipedia geotags": "wikipedia/enwiki_oxford.tsv",
    "GeoNames' dump of Great Britain": "geonames/GB.txt.gz",
    "A million Wikipedia geotags": "wikipedia/enwiki_world.tsv.gz",
}
_PANDAS = """
import csv, sqlite3, sys, pandas
table = pandas.read_csv(sys.argv[1], sep="\\t", quoting=csv.QUOTE_NONE, low_memory=False)
table.to_sql("places", sqlite3.connect(sys.argv[2]), index=False, if_exists="replace")
"""


def measure(bench: Bench) -> None:
    for what, name in TABLES.items():
        table = bench.inputs.data / "gazetteer" / name
        pandas = Floor("pandas", partial(program_ms, sys.executable, "-c", _PANDAS, table, bench.work / "peer.sqlite3"))
        bench.row(what, "command", partial(program_ms, *PROGRAM, "gazetteer", "load", table), pandas, at_most=3)
