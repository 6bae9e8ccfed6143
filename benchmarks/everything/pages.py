"""Every page, with the requests that its script makes, as the collection grows a hundredfold.

The sample town is real and indexed, and the rest are rows alone.
"""

from functools import partial
from statistics import median

from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.rows import LARGE, add_landmarks, add_photos
from geo.models import Landmark
from search.collection import add_sample, source_folder
from search.jobs.running import work
from search.models import Photo

FEW, REPEATS, EDITS = 1000, 7, 5
WORLD = "bbox=-180,-85,180,85"


def measure(bench: Bench) -> None:
    pages, size = _set_up(), bench.count(LARGE)
    add_landmarks(add_photos(FEW - Photo.objects.count()))
    timings = {"": _warm_ms, ", first after an edit": _after_an_edit_ms}
    small = {(name, when): timing(page) for when, timing in timings.items() for name, page in pages.items()}
    add_landmarks(add_photos(size - FEW))
    for name, when in small:
        page, few = pages[name], Floor(f"{FEW:,} photos", partial(small.get, (name, when)))
        through = "API" if page[1].startswith("/api/") else "page, API" if page[2:] else "page"
        bench.row(f"{name}{when}, with {size:,} photos", through, partial(timings[when], page), few, at_most=2)


def _after_an_edit_ms(page: tuple) -> float:
    def once() -> float:
        Photo.objects.filter(pk=moved).update(latitude=F("latitude") + 0.001)
        return cpu_ms(partial(_load, *page))

    moved = Photo.objects.exclude(latitude=None).latest("pk").pk
    return median(once() for _ in range(EDITS))


def _warm_ms(page: tuple) -> float:
    return cpu_ms(partial(_load, *page), REPEATS)


def _load(client: Client, *addresses: str) -> None:
    for address in addresses:
        if (status := client.get(address).status_code) != 200:
            raise RuntimeError(f"{address} answered {status}.")


def _set_up() -> dict[str, tuple]:
    """Each page's client, its address, and those that its script fetches before it is whole."""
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

    def search(words: str) -> list[str]:
        parts = f"photos/?q={words}", f"explore/clusters/?{WORLD}&zoom=2&q={words}", f"explore/count/?q={words}"
        return [f"/explore/?q={words}", *(f"/api/v1/{part}" for part in parts)]

    desk = ["/api/v1/review/photos/", f"/api/v1/review/photos/clusters/?{WORLD}&zoom=2"]
    return {
        "Locate": (visitor, "/"),
        "Result": (visitor, result),
        "Details": (visitor, f"{result}details/{landmark.iconic_id}/"),
        "Guide": (visitor, "/guide/"),
        "Album": (visitor, f"/albums/{album['id']}/", f"/api/v1/albums/{album['id']}/"),
        "Albums": (visitor, "/albums/"),
        "Explore, the world": (visitor, *explore(WORLD, 2)),
        "Explore, one town": (visitor, *explore(street, 15)),
        "Explore, the world, as curator": (curator, *explore(WORLD, 2)),
        "Explore, a rare word": (visitor, *search("amber")),
        "Explore, a word in every title": (visitor, *search("dusk")),
        "Explore, some years": (visitor, *explore(f"{WORLD}&year_from=2000", 2)),
        "Photo": (visitor, f"/photos/{landmark.iconic_id}/"),
        "Landmark": (visitor, f"/landmarks/{landmark.pk}/"),
        "Searching for one landmark's name": (visitor, "/api/v1/landmarks/?q=amber"),
        "Searching for a word in every name": (visitor, "/api/v1/landmarks/?q=hall"),
        "Collection": (curator, "/collection/"),
        "Catalogue": (curator, "/collection/catalogue/"),
        "Commons": (curator, "/collection/commons/"),
        "Sources": (curator, "/api/v1/sources/"),
        "All photos": (visitor, "/api/v1/photos/"),
        "Jobs": (curator, "/jobs/"),
        "Job": (curator, f"/jobs/{job.pk}/"),
        "Review: queue": (curator, "/review/"),
        "Review: many at once": (curator, "/review/many/"),
        "Review: photos": (curator, "/review/photos/", *desk),
        "Review: landmark": (curator, f"/review/landmarks/{landmark.pk}/"),
        "Review: hidden": (curator, "/review/hidden/"),
        "Review: history": (curator, "/review/history/"),
        "Review: compare": (curator, "/review/compare/", "/api/v1/compare/photos/"),
        "Review: access": (curator, "/review/access/"),
    }
