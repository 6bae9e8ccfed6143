"""Times every page's main content with 1,000 photos and with 100,000, and counts its database queries.

The sample town is real and indexed. The rest are rows alone: photos in 200 towns, with their files, landmarks,
proposals and decisions in proportion.
"""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import django
import numpy as np

from benchmarks.processes import use_home

TOWNS, PHOTOS_PER_LANDMARK = 200, 10
ALLOWED = 2
WORLD = "bbox=-180,-85,180,85"


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.pages", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 100_000], metavar="N")
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="visearch-benchmark-") as work:
        use_home(Path(work))
        os.environ["VISEARCH_ALLOWED_HOSTS"] = "testserver"
        django.setup()
        pages = set_up()
        small, large = (measure(pages, size, arguments.repeats) for size in arguments.sizes)
    print("| Page | {:,} photos | {:,} | Ratio | Queries | First after a change | Result |".format(*arguments.sizes))
    print("|---|---|---|---|---|---|---|")
    missed = False
    for name, (ms, queries, _) in small.items():
        large_ms, large_queries, first_ms = large[name]
        met = large_ms <= ALLOWED * ms and large_queries == queries
        missed |= not met
        cells = (
            f"{ms:.1f} ms | {large_ms:.1f} ms | {large_ms / ms:.2f} | {queries}, {large_queries} | {first_ms:.0f} ms"
        )
        print(f"| {name} | {cells} | {'met' if met else '**missed**'} |")
    sys.exit(missed)


def set_up() -> dict[str, tuple]:
    """Each page's client, its address, and those that its script fetches before it is whole."""
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from geo.models import Landmark
    from search.importing import add_sample, source_folder
    from search.jobs.running import work

    call_command("migrate", verbosity=0)
    job = add_sample()
    work()
    visitor, curator = Client(), Client()
    curator.force_login(User.objects.create_user("curator"))
    query = source_folder(job.source) / "queries/query-1.jpg"
    with query.open("rb") as file:
        result = visitor.post("/", {"photo": file}).json()["url"]
    album = visitor.post("/api/v1/albums/").json()
    visitor.defaults["HTTP_X_ALBUM_KEY"] = album["key"]
    with query.open("rb") as file:
        visitor.post(f"/api/v1/albums/{album['id']}/photos/", {"files": file})
    work()
    landmark = Landmark.objects.get(iconic__title="Amber Town Hall")
    latitude, longitude = landmark.position
    street = f"bbox={longitude - 0.02},{latitude - 0.01},{longitude + 0.02},{latitude + 0.01}"

    def explore(view: str, zoom: int) -> list[str]:
        parts = f"explore/clusters/?{view}&zoom={zoom}", f"explore/photos/?{view}", f"landmarks/?{view}"
        return ["/explore/", *(f"/api/v1/{part}" for part in parts)]

    desk = ["/api/v1/review/photos/", f"/api/v1/review/photos/clusters/?{WORLD}&zoom=2"]
    return {
        "Locate": (visitor, "/"),
        "Result": (visitor, result),
        "Details": (visitor, f"{result}details/{landmark.iconic_id}/"),
        "Guide": (visitor, "/guide/"),
        "Album": (visitor, f"/albums/{album['id']}/", f"/api/v1/albums/{album['id']}/"),
        "Explore, the world": (visitor, *explore(WORLD, 2)),
        "Explore, one town": (visitor, *explore(street, 15)),
        "Explore, the world, as curator": (curator, *explore(WORLD, 2)),
        "Photo": (visitor, f"/photos/{landmark.iconic_id}/"),
        "Landmark": (visitor, f"/landmarks/{landmark.pk}/"),
        "Collection": (curator, "/collection/"),
        "Commons": (curator, "/collection/commons/"),
        "Jobs": (curator, "/jobs/"),
        "Job": (curator, f"/jobs/{job.pk}/"),
        "Review: queue": (curator, "/review/"),
        "Review: photos": (curator, "/review/photos/", *desk),
        "Review: landmark": (curator, f"/review/landmarks/{landmark.pk}/"),
        "Review: hidden": (curator, "/review/hidden/"),
        "Review: history": (curator, "/review/history/"),
        "Review: access": (curator, "/review/access/"),
    }


def measure(pages: dict[str, tuple], size: int, repeats: int) -> dict[str, tuple[float, int, float]]:
    """By page: median CPU milliseconds, queries, and milliseconds when the collection has just changed."""
    from django.db import connection

    from search.models import Revision

    def load(client, *addresses: str) -> tuple[float, int]:
        statements = []
        with connection.execute_wrapper(lambda run, *given: statements.append(given[0]) or run(*given)):
            start = process_time()
            for address in addresses:
                if (status := client.get(address).status_code) != 200:
                    sys.exit(f"{address} answered {status}.")
            return 1000 * (process_time() - start), len(statements)

    grow_to(size)
    figures = {}
    for name, page in pages.items():
        Revision.bump()
        (first_ms, _), *later = (load(*page) for _ in range(1 + repeats))
        figures[name] = median(ms for ms, _ in later), later[-1][1], first_ms
    return figures


def grow_to(size: int) -> None:
    from django.db import transaction

    from geo.models import Decision, Landmark, LandmarkEdit, LandmarkLabel, Proposal
    from search.models import Photo, PhotoFile, Source

    groups = (size - Photo.objects.count()) // PHOTOS_PER_LANDMARK
    towns = np.random.default_rng(0).uniform((-50, -130), (50, 150), (TOWNS, 2))
    rng = np.random.default_rng(size)
    positions = towns[np.arange(groups) % TOWNS].repeat(PHOTOS_PER_LANDMARK, axis=0)
    positions += rng.normal(0, 0.01, positions.shape)
    with transaction.atomic():
        source = Source.objects.get_or_create(name="Rows", kind=Source.Kind.FOLDER, path=Path("/rows"), public=True)[0]
        photos = [
            Photo(name=f"{size}-{k}.jpg", width=640, height=480, public=k % 10 != 8) for k in range(len(positions))
        ]
        for k, position in enumerate(positions.tolist()):
            if k % 10 != 9:  # a tenth are private, and another tenth have no position
                photos[k].latitude, photos[k].longitude, photos[k].position_source = *position, "camera"
        Photo.objects.bulk_create(photos)
        PhotoFile.objects.bulk_create(
            PhotoFile(source=source, photo=each, path=Path("/rows", each.name)) for each in photos
        )
        leads = photos[::PHOTOS_PER_LANDMARK]
        landmarks = Landmark.objects.bulk_create(Landmark(iconic=lead, anchor=lead, public=True) for lead in leads)
        Landmark.photos.through.objects.bulk_create(
            Landmark.photos.through(landmark=landmarks[number // PHOTOS_PER_LANDMARK], photo=photo)
            for number, photo in enumerate(photos)
        )
        LandmarkLabel.objects.bulk_create(
            LandmarkLabel(
                landmark=each, public_only=public, name=f"Hall {each.pk}", photo_count=PHOTOS_PER_LANDMARK - public
            )
            for each in landmarks
            for public in (False, True)
        )
        LandmarkEdit.objects.bulk_create(
            LandmarkEdit(landmark=each, parts=[[each.iconic_id]], public=True, hidden=True) for each in landmarks[1::2]
        )
        Proposal.objects.bulk_create(
            Proposal(
                kind=Proposal.Kind.DUPLICATE, question=f"row {lead.pk}", value=0, photo=lead, details={"matches": []}
            )
            for lead in leads
        )
        Decision.objects.bulk_create(Decision(username="curator", summary=f"Moved {lead}") for lead in leads)


if __name__ == "__main__":
    main()
