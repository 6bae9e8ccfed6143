"""The landmark and review steps that follow a small change to a large collection, and the titles that guesses use."""

import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
from django.db import connection
from django.db.models import F

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.rows import LARGE, LINKED_SHARE, PHOTOS_PER_LANDMARK, add_photos, link_runs
from geo.guess.titled_places import titled_places
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.landmarks.labels import name_changed_landmarks
from geo.models import Landmark, LandmarkEdit
from geo.review.examining import photos_to_examine
from geo.review.proposals import propose_landmarks
from search.collection.removal import bin_photos
from search.engine.meanings import current_world_model, packed
from search.models import Photo, PhotoMeaning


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
    _derive()  # which hears of the new landmark
    bench.row("The same steps when nothing has changed", "job", partial(cpu_ms, _derive), reading, at_most=5)
    for what, change in {
        "The same steps after a landmark is renamed": LandmarkEdit(
            landmark=Landmark.objects.first(), parts=[[photos[0].pk, photos[1].pk]], public=True, name="Corn Hall"
        ).save,
        "The same steps after a photo is removed": partial(bin_photos, [photos[-1].pk]),
    }.items():
        change()
        bench.row(what, "job", partial(cpu_ms, _derive), reading, at_most=5)
    _measure_titles(bench, photos[:-1])


def _measure_titles(bench: Bench, photos: list[Photo]) -> None:
    model = current_world_model()
    vector = packed(np.random.default_rng(0).normal(size=model.width).astype(np.float32))
    PhotoMeaning.objects.bulk_create(
        PhotoMeaning(photo_id=each.pk, model=model.name, title=each.title, title_vector=vector) for each in photos
    )
    reading_ms = partial(cpu_ms, partial(titled_places, model.name, public_only=True))

    def after_an_edit_ms() -> float:
        Photo.objects.filter(pk=photos[0].pk).update(latitude=F("latitude") + 0.01)
        return reading_ms()

    what = "Their titles, for the first guess after an edit"
    bench.row(what, "page, API", after_an_edit_ms, Floor("reading them all", reading_ms), at_most=0.1)


def _derive() -> None:
    refresh_clusters()
    name_changed_landmarks()
    photos_to_examine()
    propose_landmarks()


def _read_graph() -> None:
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as database:
        database.execute("SELECT id, latitude, longitude, public FROM search_photo").fetchall()
        database.execute("SELECT a_id, b_id, inliers FROM search_edge").fetchall()
