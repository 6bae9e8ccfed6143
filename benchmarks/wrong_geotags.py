"""Moves some of a set's references, then measures what the review queue flags and what the answers lose."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from benchmarks.processes import use_home
from search.common.geometry import EARTH_RADIUS_M
from visearch_site.home import prepare_home

SHARE, MOVED_M = 0.05, 1000
MIN_FLAGGED, MAX_FALSE, MAX_FALL = 80, 1, 1


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.wrong_geotags", description=__doc__)
    parser.add_argument("folder", type=Path, help="a set with positions, as `visearch evaluate` takes")
    parser.add_argument("--home", type=Path, help="a data folder that holds the set already; a copy of it is used")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="visearch-benchmark-") as work:
        if arguments.home:
            copytree(arguments.home, Path(work, "home"))
        use_home(Path(work, "home"))
        prepare_home()
        run(arguments.folder, arguments.seed, indexed=bool(arguments.home))


def run(folder: Path, seed: int, *, indexed: bool) -> None:

    from geo.evaluation.measuring import measure
    from geo.evaluation.sets import read_set
    from geo.models import Examination, Proposal
    from geo.review.examining import examine, photos_to_examine
    from search.collection import add_paths
    from search.common.progress import no_progress
    from search.models import Photo

    def answers(label: str) -> float:
        figures = measure(photo_set, no_progress).figures
        print(f"| {label} | {figures['precision']} | {figures['located']} | {len(flagged())} |", flush=True)
        return figures["precision"].value

    photo_set = read_set(folder)
    if not indexed:
        add_paths([photo_set.source], public=False)
    refresh()
    print("| References | Precision | Located | Flagged |\n|---|---|---|---|")
    before = answers("As they are")
    moved = move_some(seed)
    refresh()
    after = answers(f"{len(moved)} moved {MOVED_M} m, none reviewed")
    caught = 100 * len(flagged() & moved) / len(moved)
    false = 100 * len(flagged() - moved) / (Photo.objects.count() - len(moved))

    Examination.objects.all().delete()
    start = process_time()
    examine(ids := photos_to_examine())
    each_ms = 1000 * (process_time() - start) / len(ids)
    Proposal.objects.filter(kind=Proposal.Kind.GEOTAG).delete()
    answers("The same, if the queue's doubts were ignored")

    checks = [
        (f"Moved photos flagged: {caught:.1f}%", f"at least {MIN_FLAGGED}%", caught >= MIN_FLAGGED),
        (f"Others flagged: {false:.2f}%", f"under {MAX_FALSE}%", false < MAX_FALSE),
        (f"Fall in precision: {before - after:.2f} points", f"at most {MAX_FALL}", before - after <= MAX_FALL),
    ]
    print(f"\nChecking took {each_ms:.0f} ms of CPU time a photo.")
    for figure, target, met in checks:
        print(f"{figure}. Target, {target}: {'met' if met else '**missed**'}.")
    sys.exit(not all(met for *_, met in checks))


def refresh() -> None:
    from search.jobs import request_refresh
    from search.jobs.running import work

    job = request_refresh()
    work()
    job.refresh_from_db()
    if job.error:
        sys.exit(job.error)


def flagged() -> set[int]:
    from geo.models import Proposal

    return set(Proposal.objects.filter(kind=Proposal.Kind.GEOTAG).values_list("photo", flat=True))


def move_some(seed: int) -> set[int]:
    """Each in a direction of its own. All that was learnt from the right positions is thrown away."""
    from django.db import transaction

    from geo.models import Examination
    from search.models import Edge, IndexEntry, IndexPart, Photo, Revision

    rng = np.random.default_rng(seed)
    photos = list(Photo.objects.exclude(latitude=None).order_by("pk"))
    chosen = [photos[k] for k in rng.choice(len(photos), round(SHARE * len(photos)), replace=False)]
    step = np.degrees(MOVED_M / EARTH_RADIUS_M)
    for photo, bearing in zip(chosen, rng.uniform(0, 2 * np.pi, len(chosen)), strict=True):
        photo.longitude += step * np.sin(bearing) / np.cos(np.radians(photo.latitude))
        photo.latitude += step * np.cos(bearing)
    with transaction.atomic():
        Revision.bump()
        Photo.objects.bulk_update(chosen, ["latitude", "longitude"])
        Edge.objects.all().delete()
        Examination.objects.all().delete()
        IndexEntry.objects.update(linked=False)
        IndexPart.objects.filter(kind=IndexPart.Kind.CONFUSERS).update(photos=0)  # so that they are learnt again
    return {photo.pk for photo in chosen}


if __name__ == "__main__":
    main()
