"""Times loading a Wikipedia geotag table, beside pandas reading it and writing it to SQLite.

python benchmarks/gazetteer.py enwiki_world.tsv.gz
"""

import argparse
import csv
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pandas as pd

LOOK_UPS = 200


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock and on the processor."""
    clock, processor = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - clock, time.process_time() - processor


def with_pandas(table: Path, folder: Path) -> None:
    with closing(sqlite3.connect(folder / "pandas.sqlite3")) as database:
        pd.read_csv(table, sep="\t", quoting=csv.QUOTE_NONE).to_sql("places", database, index=False)


def naming_times_ms() -> list[float]:
    """At entries drawn evenly from the table, so mostly in towns, with five captions that name the entry."""
    from geo.models import Place
    from geo.places.naming.names import name_place
    from geo.places.naming.voting import Witness
    from search.common.geometry import Position

    count = Place.objects.count()
    captions = ("{} at night", "View of {} - 2019", "IMG_2041", "{}, seen from the river", "Near {}")
    times = []
    for place in Place.objects.filter(pk__in=range(1, count, max(count // LOOK_UPS, 1))):
        witnesses = [Witness(title=caption.format(place.title), author=caption) for caption in captions]
        started = time.process_time()
        name_place(witnesses, Position(place.latitude, place.longitude))
        times.append(1000 * (time.process_time() - started))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    table = parser.parse_args().table
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(VISEARCH_HOME=folder, DJANGO_SETTINGS_MODULE="visearch_site.settings")
        from visearch_site.home import prepare_home

        prepare_home(migrate=True)
        from geo.places.gazetteer.loading import load_file

        baseline = timed(lambda: with_pandas(table, Path(folder)))
        ours = timed(lambda: load_file(table))
        print("| | Clock | Processor |\n|---|---|---|")
        print("| pandas | {:.2f} s | {:.2f} s |".format(*baseline))
        print("| visearch | {:.2f} s | {:.2f} s |".format(*ours))
        print(f"| ratio | {ours[0] / baseline[0]:.2f} | {ours[1] / baseline[1]:.2f} |")
        times = naming_times_ms()
        slow = statistics.quantiles(times, n=100)[-1]
        print(f"\nNaming: median {statistics.median(times):.1f} ms, 99th percentile {slow:.1f} ms")


if __name__ == "__main__":
    main()
