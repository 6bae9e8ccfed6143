"""The landmark and review steps that follow a small `add` to a large collection."""

import sqlite3
from contextlib import closing
from functools import partial

from django.db import connection

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.rows import LARGE, LINKED_SHARE, PHOTOS_PER_LANDMARK, add_photos, link_runs
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.landmarks.labels import name_changed_landmarks
from geo.models import Landmark
from geo.review.examining import photos_to_examine
from geo.review.proposals import propose_landmarks


def measure(bench: Bench) -> None:
    photos = add_photos(bench.count(LARGE))
    link_runs(photos[: len(photos) // LINKED_SHARE])
    _derive()
    _derive()
    what = f"Ten more photos, after {len(photos):,} with {Landmark.objects.count():,} landmarks"

    def one_more_ms() -> float:
        before = Landmark.objects.count()
        link_runs(add_photos(PHOTOS_PER_LANDMARK))
        ms = cpu_ms(_derive)
        if Landmark.objects.count() != before + 1:
            raise RuntimeError("They did not form a landmark.")
        return ms

    reading = Floor("SQLite giving every photo and edge", partial(cpu_ms, _read_graph, repeats=3))
    bench.row(what, "job", one_more_ms, reading, at_most=5)
    bench.row("The same steps when nothing has changed", "job", partial(cpu_ms, _derive), reading, at_most=5)


def _derive() -> None:
    refresh_clusters()
    name_changed_landmarks()
    photos_to_examine()
    propose_landmarks()


def _read_graph() -> None:
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as database:
        database.execute("SELECT id, latitude, longitude, public FROM search_photo").fetchall()
        database.execute("SELECT a_id, b_id, inliers FROM search_edge").fetchall()
