"""How the time of a word search grows with the collection.

usage: python -m benchmarks.words [--sizes 1000 100000] [--database URL] [--looks]

It fills a new data folder with a seeded catalogue, with no pixels, and at each size asks `GET photos/?q=` for one page.
A word keeps its share of the photos, so a hundred times as many have it. `--database` takes an empty PostgreSQL.
Times are mean CPU time, the database server's included, which must therefore be on this machine.
With `--looks`, photos get random vectors, and the world model reads each search's words afresh.
The exit status is 1 if the searches together take more than twice as long at the last size as at the first.
"""

import argparse
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.processes import use_home

RUNS = 60
PAGE = 20
BATCH = 1000
MOST_GROWTH = 2
SPREAD = 0.015  # of a random vector's numbers, so that about one photo in a hundred seems to show a word
SHARES = {"street": 0.3, "tram": 0.02, "snow": 0.05, "zeppelin": 0.001}
AUTHORS = ["Henry Taunt", *(f"Studio {letter}{other}" for letter in "BCDFG" for other in "aeio")]
SEARCHES = {  # the parameters, and whether a curator asks
    "A word in 30% of titles": ({"q": "street"}, False),
    "A word in 2%": ({"q": "tram"}, False),
    "A word in 0.1%": ({"q": "zeppelin"}, False),
    "Two words": ({"q": "tram in snow"}, False),
    "The start of a word": ({"q": "stre"}, False),
    "A photographer": ({"q": "taunt"}, False),
    "A year": ({"q": "1910"}, False),
    "A word, in 20 years": ({"q": "street", "year_from": 1900, "year_to": 1919}, False),
    "A shelf mark": ({"q": "PH/7/034"}, True),
    "A word in a curators' column": ({"q": "bequest"}, True),
    "No match": ({"q": "penguin"}, False),
}


def grow(size: int) -> None:
    from django.db import connection

    from search.formats.dates import date_columns, partial_date
    from search.models import Photo

    syllables = [first + second for first in "bdfghklmnrvw" for second in "aeiou"]
    words = ["".join(each) for each in np.random.default_rng(0).choice(syllables, (20_000, 3))]
    dates = [
        date_columns(partial_date(text), None)
        for year in range(1860, 1990)
        for text in (f"{year}", f"c. {year}", f"{year // 10}0s")
    ]

    def photo(number: int) -> Photo:
        generator = np.random.default_rng(number)
        common = [words[rank % len(words)] for rank in generator.zipf(1.2, 12)]
        planted = [word for word, share in SHARES.items() if generator.random() < share]
        return Photo(
            name=f"scan_{number:06}.tif",
            title=" ".join(common[:4] + planted),
            tags=common[4:6],
            author=AUTHORS[generator.integers(len(AUTHORS))],
            shelf_mark=f"PH/{number // 100}/{number % 100:03}",
            extra={"notes": " ".join(common[6:]), "acquired": "bequest" if generator.random() < 0.1 else "gift"},
            public=generator.random() < 0.7,
            width=640,
            height=480,
            **dates[generator.integers(len(dates))],
        )

    for start in range(Photo.objects.count(), size, BATCH):
        Photo.objects.bulk_create(map(photo, range(start, min(start + BATCH, size))))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as its own background work soon would


def give_meanings() -> None:
    from search.engine.meanings import current_world_model, fetch_world_model, packed, text_meanings
    from search.models import Job, Photo, PhotoMeaning
    from search.models.jobs import MEANINGS

    if not (state := fetch_world_model()).ready:
        sys.exit(state.message)
    model, length, generator = current_world_model().name, len(text_meanings(["a"])[0]), np.random.default_rng(0)
    lacking = list(Photo.objects.exclude(pk__in=PhotoMeaning.objects.values("pk")).values_list("pk", flat=True))
    for start in range(0, len(lacking), BATCH):
        PhotoMeaning.objects.bulk_create(
            PhotoMeaning(photo_id=pk, model=model, vector=packed(generator.normal(0, SPREAD, length).astype("f4")))
            for pk in lacking[start : start + BATCH]
        )
    Job.objects.create(kind=MEANINGS, state=Job.State.DONE)


def time_searches(runs: int) -> dict[str, float]:
    """Milliseconds each."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client

    from geo.find import looks

    visitor, curator = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    curator.force_login(User.objects.get_or_create(username="curator")[0])
    cursor = connection.cursor()
    servers = [] if connection.vendor == "sqlite" else [psutil.Process(cursor.connection.info.backend_pid)]

    def cpu_s() -> float:
        return time.process_time() + sum(sum(server.cpu_times()[:2]) for server in servers)

    times = {}
    for name, (parameters, is_curator) in SEARCHES.items():
        ask = partial((curator if is_curator else visitor).get, "/api/v1/photos/", parameters | {"limit": PAGE})
        if (reply := ask()).status_code != 200:
            raise RuntimeError(f"{name}: {reply.text}")
        start = cpu_s()
        for _ in range(runs):
            looks.meaning_of.cache_clear()
            ask()
        times[name] = 1000 * (cpu_s() - start) / runs
    return times | {"All together": sum(times.values())}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--database", default="", metavar="URL")
    parser.add_argument("--looks", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        use_home(Path(scratch))
        os.environ["DATABASE_URL"] = options.database
        from visearch_site.home import prepare_home

        prepare_home()
        times = []
        for size in options.sizes:
            grow(size)
            if options.looks:
                give_meanings()
            times.append(time_searches(RUNS // 10 if options.looks else RUNS))
    print("| Search |", *(f"{size:,} photos, ms |" for size in options.sizes), "Ratio |")
    print("|---" * (len(times) + 2) + "|")
    for name in times[0]:
        print(f"| {name} |", *(f"{each[name]:.1f} |" for each in times), f"{times[-1][name] / times[0][name]:.2f} |")
    sys.exit(int(times[-1]["All together"] > MOST_GROWTH * times[0]["All together"]))


if __name__ == "__main__":
    main()
