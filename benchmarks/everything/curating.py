"""Small changes by a curator or a visitor, each with the background work that follows it."""

from datetime import datetime, timedelta
from functools import partial

from django.db.models import Count

from benchmarks.everything.albums import SMALL_ALBUM, upload
from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.inputs import ALBUM_START, SMALL
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import cpu_ms_of
from geo.models import Landmark

TRACK_POINTS = 36_000  # one a second


def measure(bench: Bench) -> None:
    landmark, other = Landmark.objects.annotate(size=Count("photos")).order_by("-size")[:2]
    cover, two = landmark.iconic_id, list(landmark.photos.values_list("pk", flat=True)[:2])
    with running_site(bench) as site:
        refresh = partial(site.once_ms, partial(site.ask, "POST", "jobs/refresh/", curator=True))
        refreshing = Floor("a refresh with nothing to do", refresh)
        for what, address, fields in (
            ("Editing a photo's title", "photos/edit", {"photo_ids": [cover], "title": "Main street"}),
            ("Renaming a landmark", f"landmarks/{landmark.pk}/rename", {"name": "Main street"}),
            ("Splitting a landmark", f"landmarks/{landmark.pk}/split", {"photo_ids": two}),
            ("Merging two landmarks", f"landmarks/{landmark.pk}/merge", {"other_id": other.pk}),
            ("Removing a photo", "photos/remove", {"photo_ids": [cover]}),
        ):
            timing = partial(site.once_ms, partial(site.decide_and_undo, address, **fields))
            bench.row(f"{what} and undoing that, with the refresh", "page, API", timing, refreshing, at_most=5)
        _measure_visitors(bench, site)
    command = Floor("`visearch refresh`", partial(cpu_ms_of, "refresh"))
    bench.row("Removing a photo", "command", partial(cpu_ms_of, "remove", "--photo", str(cover)), command, at_most=1.5)


def _measure_visitors(bench: Bench, site: Site) -> None:
    def contribute() -> None:
        receipt = site.send("contributions/", bench.inputs.scenes(SMALL)[0], data={"consent": "true"})
        site.ask("DELETE", f"contributions/{receipt['id']}/")

    what = f"Contributing a {SMALL} and withdrawing it"
    bench.row(what, "page, API", partial(site.once_ms, contribute), site.query, at_most=2)
    album = site.ask("POST", "albums/").json()
    placing = partial(site.once_ms, partial(upload, site, album, bench.inputs.album(SMALL_ALBUM)))
    files, key = {"track": ("walk.gpx", _track())}, {"X-Album-Key": album["key"]}
    adding = partial(site.once_ms, partial(site.ask, "POST", f"albums/{album['id']}/track/", files=files, headers=key))
    what = f"Adding a track of {TRACK_POINTS:,} points to an album"
    bench.row(what, "page, API", adding, Floor(f"placing its {SMALL_ALBUM} photos", placing), at_most=1)


def _track() -> bytes:
    def point(second: int, when: datetime) -> str:
        return f'<trkpt lat="{51.5 + second * 1e-6:.6f}" lon="-0.1"><time>{when:%Y-%m-%dT%H:%M:%SZ}</time></trkpt>'

    points = "".join(point(k, ALBUM_START + timedelta(seconds=k - TRACK_POINTS // 2)) for k in range(TRACK_POINTS))
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'.encode()
