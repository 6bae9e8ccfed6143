"""Guesses each of a set's queries from an empty collection, checks the guess, and measures the answer after it.

The tests' stand-in plays Wikimedia Commons, with the set's references as its only photos.
"""

import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.processes import use_home
from search.common.geometry import distance_m
from tests.stand_in.fixtures import stock
from tests.stand_in.server import StandIn
from visearch_site.home import prepare_home

RIGHT_M = 1000


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.checking", description=__doc__)
    parser.add_argument("folder", type=Path, help="a set of landmarks, as `visearch evaluate` takes")
    parser.add_argument("--home", type=Path, required=True, help="a data folder with the world and no photos")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="visearch-benchmark-") as work, StandIn() as services:
        stock(services, arguments.folder)
        copytree(arguments.home, Path(work, "home"))
        use_home(Path(work, "home"))
        prepare_home()
        from django.conf import settings

        for name, value in services.environment.items():
            setattr(settings, name, [value] if name.endswith("MEDIA") else value)
        run(arguments.folder)
        print(f"Breaches of Wikimedia's rules: {len(services.breaches)}")


def run(folder: Path) -> None:
    from geo.commons.sights import sights_source
    from geo.evaluation.sets import read_set
    from geo.locate.locating import locate
    from geo.world.checks import shares_of, start_check
    from search.collection.removal import remove_source
    from search.models import Job

    rows = []
    for query in read_set(folder).queries:
        data = query.path.read_bytes()
        before = after = locate(data, name="", public_only=False)
        fetched = 0
        if shares := shares_of([before.candidates]):
            check = start_check(shares, about="benchmark", curator=True)
            finish(Job.objects.filter(pk=check.pk))  # the page answers before the refresh that follows
            check.refresh_from_db()
            if fetched := check.counts.get("added", 0):
                after = locate(data, name="", public_only=False)
            remove_source(sights_source())
            finish(Job.objects.all())
        near = [each.best_guess and distance_m(each.best_guess, query.position) <= RIGHT_M for each in (before, after)]
        located = after.status == "located"
        rows.append((query.covered, *map(bool, near), located and bool(near[1]), located and not near[1], fetched))
        print(query.path.name, after.status, *rows[-1], file=sys.stderr, flush=True)

    print(
        "| Queries | Right to 1 km before | After the check | Located and right | Located and wrong | Photos fetched |"
    )
    print("|---|---|---|---|---|---|")
    for label, covered in (("Covered", True), ("From elsewhere", False)):
        _, before, after, right, wrong, fetched = zip(*(row for row in rows if row[0] == covered), strict=True)
        shares = " | ".join(f"{sum(each) / len(each):.1%} ({sum(each)})" for each in (before, after, right))
        print(f"| {label}, {len(before)} | {shares} | {sum(wrong)} | {sum(fetched) / len(fetched):.1f} each |")


def finish(jobs: Any) -> None:
    """Waits out Wikimedia's allowance, as a worker would."""
    from search.jobs.claims import ready_jobs
    from search.jobs.queueing import without_messages
    from search.jobs.running import take_turn

    with without_messages():
        while jobs.unfinished().exists():
            if job := ready_jobs().filter(pk__in=jobs.values("pk")).first():
                take_turn(job.pk, job.turn_at)
            else:
                time.sleep(0.5)


if __name__ == "__main__":
    main()
