"""Grows the SQLite collection in use with synthetic photos that have all that real ones have, but originals.

They have files, titles, features, previews and places in the index, and some are matched into landmarks. Importing a
million would take days, so one batch is stored as usual and its rows are copied. Its features are mixtures of real
ones, and every copy deals them out afresh in the index, so that no two photos score alike.
"""

import dataclasses
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.db import connection, models, transaction
from numpy.typing import NDArray
from tqdm import tqdm

from benchmarks.everything.rows import LINKED_SHARE, add_photos, link_runs
from benchmarks.in_memory import blend
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.models import Examination
from search.engine.describing import describe
from search.engine.indexing import MAX_SEGMENT_PHOTOS, index_new_photos
from search.engine.parts import write_part
from search.engine.previews import preview_path
from search.formats.decode import decode
from search.jobs import request_refresh
from search.jobs.running import work
from search.models import Features, IndexEntry, IndexPart, Photo, PhotoFile, Picture, Source
from search.models.revision import forget_changes
from search.models.words import PhotoWords
from search.vision.features.codes import Codes
from search.vision.features.description import Description
from search.vision.indexing.inverted_file import InvertedFile
from search.vision.indexing.segment import Codebook, Segment, training_sample
from search.vision.indexing.vectors import Vectors
from search.vision.ranking.confusers import PhotoConfusers

MIXTURES = 2000
MOST_LINKED = 50_000  # photos; each takes milliseconds to cluster
STEP_DEGREES = 0.001  # between a photo and its next copy
rng = np.random.default_rng(0)


def grow_to(size: int, pool: Sequence[Path]) -> None:
    """To at least `size`, in whole batches."""
    real = [describe(decode(file.read_bytes()).pixels) for file in tqdm(pool, "Describing")]
    mixtures = [_mixture(real) for _ in range(MIXTURES)]
    codebook = _learn_words(mixtures, size)
    copies = range(1, -(-(size - Photo.objects.count()) // MAX_SEGMENT_PHOTOS))
    connection.cursor().execute("PRAGMA journal_mode=OFF")  # or all would be written twice
    Picture.objects.get_or_create(pk="")
    photos = add_photos(MAX_SEGMENT_PHOTOS)
    ids = np.array([photo.pk for photo in photos])
    for copy in tqdm(copies, "Photos"):
        _copy_photos(ids, copy)
    link_runs(list(Photo.objects.filter(pk__gte=ids[0]).order_by("pk")[: min(size // LINKED_SHARE, MOST_LINKED)]))
    forget_changes()
    refresh_clusters()  # while they have no features, so that no view's centre is searched for
    _store_features(photos, mixtures)
    for copy in tqdm(copies, "Features"):
        _copy_features(ids, copy)
    tiles = MAX_SEGMENT_PHOTOS // MIXTURES
    segment = Segment.merge([Segment.build(enumerate(mixtures), codebook)] * tiles, [np.ones(MIXTURES, bool)] * tiles)
    for copy in tqdm([0, *copies], "Index and previews"):
        _index(segment, ids + copy * len(ids))
        _share_a_preview(ids + copy * len(ids))
    forget_changes()
    for _ in tqdm(range(2), "Refreshing"):  # the second finds that what the first derived changes nothing
        request_refresh()
        work()


def _with_noise(codes: Codes) -> Codes:
    """An eighth of the bits flipped."""
    return codes ^ np.bitwise_and.reduce(rng.integers(0, 2**64, (3, *codes.shape), np.uint64))


def _mixture(real: Sequence[Description]) -> Description:
    base, *others = (real[k] for k in rng.choice(len(real), 4, replace=False))

    def mixed(name: str) -> Codes:
        codes = np.concatenate([getattr(photo, name) for photo in (base, *others)])
        return _with_noise(codes[rng.choice(len(codes), len(getattr(base, name)), replace=False)])

    vector = blend(base.vector, others[0].vector, rng)
    return dataclasses.replace(base, sift=mixed("sift"), patches=mixed("patches"), vector=vector)


def _learn_words(mixtures: Sequence[Description], size: int) -> Codebook:
    """As a collection of that size would, and the real photos are indexed again with them."""
    codebook = Codebook.train(mixtures[: len(training_sample(size))], mixtures[0].model)
    IndexPart.objects.all().delete()
    write_part(IndexPart.Kind.CODEBOOK, codebook, size).save()
    write_part(IndexPart.Kind.CONFUSERS, PhotoConfusers.learn([], codebook.model), 0).save()
    index_new_photos()
    return codebook


def _copy_rows(model: type[models.Model], key: str, first: int, copy: int, **changed: str) -> None:
    """The batch whose `key` begins at `first`. `changed` gives SQL for other columns."""
    values = {field.column: f'"{field.column}"' for field in model._meta.concrete_fields}
    columns = ", ".join(values.values())
    values |= {key: f"{key} + {copy * MAX_SEGMENT_PHOTOS}", **changed}
    table = model._meta.db_table
    connection.cursor().execute(
        f"INSERT INTO {table} ({columns}) SELECT {', '.join(values.values())} FROM {table} "
        f"WHERE {key} BETWEEN {first} AND {first + MAX_SEGMENT_PHOTOS - 1} ORDER BY {key}"
    )


@transaction.atomic
def _copy_photos(ids: NDArray[np.int64], copy: int) -> None:
    source = Source.objects.create(name=f"Rows {copy}", kind=Source.Kind.FOLDER, path=Path(f"/{copy}"), public=True)
    _copy_rows(Photo, "id", ids[0], copy, latitude=f"latitude + {copy * STEP_DEGREES}")
    _copy_rows(PhotoFile, "photo_id", ids[0], copy, id="NULL", source_id=str(source.pk))
    _copy_rows(PhotoWords, "photo_id", ids[0], copy)


@transaction.atomic
def _store_features(photos: list[Photo], mixtures: Sequence[Description]) -> None:
    like, stored = IndexEntry.objects.earliest("pk"), [each.to_bytes() for each in mixtures]
    Features.objects.bulk_create(Features(photo=photo, data=stored[k % MIXTURES]) for k, photo in enumerate(photos))
    entries = IndexEntry.objects.bulk_create(
        IndexEntry(pk=photo.pk, photo=photo, model=like.model, quality=like.quality, linked=True) for photo in photos
    )
    Examination.objects.bulk_create(
        Examination(entry=entry, latitude=entry.photo.latitude, longitude=entry.photo.longitude) for entry in entries
    )


@transaction.atomic
def _copy_features(ids: NDArray[np.int64], copy: int) -> None:
    _copy_rows(Features, "photo_id", ids[0], copy)
    _copy_rows(IndexEntry, "id", ids[0], copy, photo_id=f"photo_id + {copy * len(ids)}")
    _copy_rows(Examination, "entry_id", ids[0], copy, latitude=f"latitude + {copy * STEP_DEGREES}")


def _dealt_afresh(file: InvertedFile) -> InvertedFile:
    """Each photo keeps half of its postings, and takes the rest from others."""
    rows, moved = file.rows.copy(), rng.random(len(file.rows)) < 0.5
    rows[moved] = rng.permutation(rows[moved])
    return dataclasses.replace(file, rows=rows, residuals=_with_noise(file.residuals))


def _index(like: Segment, ids: NDArray[np.int64]) -> None:
    vectors = like.vectors.of(np.arange(len(ids)))
    varied = Vectors.build(blend(vectors, rng.permutation(vectors), rng))
    segment = Segment(ids, varied, _dealt_afresh(like.sift), _dealt_afresh(like.patches))
    (part := write_part(IndexPart.Kind.SEGMENT, segment, len(ids))).save()
    IndexEntry.objects.filter(pk__range=(ids[0], ids[-1])).update(segment=part)


def _share_a_preview(ids: NDArray[np.int64]) -> None:
    first, *others = paths = [preview_path(photo_id) for photo_id in ids.tolist()]
    for folder in {path.parent for path in paths}:
        folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(preview_path(Photo.objects.earliest("pk").pk), first)
    for path in others:
        path.hardlink_to(first)
