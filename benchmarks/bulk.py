"""Grows the collection in use with synthetic photos that have all that real ones have, but originals.

They have files, titles, features, previews and places in the index, and a fifth are matched into landmarks. To save
time, only one segment's features are distinct; further segments are copies of it.
"""

import dataclasses
from io import BytesIO

import numpy as np
from django.db import transaction
from PIL import Image

from benchmarks.everything.rows import LINKED_SHARE, add_photos, link_runs
from benchmarks.scale import synthesise
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.models import Examination
from search.engine.describing import load_descriptions
from search.engine.indexing import MAX_SEGMENT_PHOTOS
from search.engine.parts import read_part, write_part
from search.engine.previews import preview_path
from search.jobs import request_refresh
from search.jobs.running import work
from search.models import Features, IndexEntry, IndexPart, Photo, PhotoFile, Picture
from search.vision.indexing.segment import Codebook, Segment

PREVIEW_PX = 240


def grow_to(size: int) -> None:
    real = list(PhotoFile.objects.exclude(pixels_digest="").values_list("photo", flat=True))
    pool, rng = list(load_descriptions(real).values()), np.random.default_rng(size)
    missing = size - Photo.objects.count()
    distinct = [synthesise(pool, rng) for _ in range(min(missing, MAX_SEGMENT_PHOTOS))]
    codebook = IndexPart.objects.filter(kind=IndexPart.Kind.CODEBOOK)
    segment = Segment.build(enumerate(distinct), read_part(codebook.get(), Codebook))
    codebook.update(photos=size)  # its vocabularies are full-grown, and learning them again would index all again
    Picture.objects.get_or_create(pk="")
    batches = [add_photos(min(len(distinct), missing - done)) for done in range(0, missing, len(distinct))]
    for photos in batches:
        link_runs(photos[: len(photos) // LINKED_SHARE])
    refresh_clusters()  # while they have no features, so that no view's centre is searched for
    features, preview = [each.to_bytes() for each in distinct], _small_preview(real[0])
    for photos in batches:
        _index(photos, features, segment)
        for photo in photos:
            preview_path(photo.pk).parent.mkdir(parents=True, exist_ok=True)
            preview_path(photo.pk).write_bytes(preview)
    for _ in range(2):  # the second finds that what the first derived changes nothing
        request_refresh()
        work()


@transaction.atomic
def _index(photos: list[Photo], features: list[bytes], segment: Segment) -> None:
    if len(photos) < len(features):
        segment = Segment.merge([segment], [segment.ids < len(photos)])
    ids, like = np.array([photo.pk for photo in photos]), IndexEntry.objects.earliest("pk")
    part = write_part(IndexPart.Kind.SEGMENT, dataclasses.replace(segment, ids=ids), len(ids))
    part.save()
    Features.objects.bulk_create(
        Features(photo=photo, data=data) for photo, data in zip(photos, features, strict=False)
    )
    entries = IndexEntry.objects.bulk_create(
        IndexEntry(photo=photo, model=like.model, quality=like.quality, segment=part, linked=True) for photo in photos
    )
    Examination.objects.bulk_create(
        Examination(entry=entry, latitude=entry.photo.latitude, longitude=entry.photo.longitude) for entry in entries
    )


def _small_preview(photo_id: int) -> bytes:
    with Image.open(preview_path(photo_id)) as image:
        image.thumbnail((PREVIEW_PX, PREVIEW_PX))
        image.save(encoded := BytesIO(), "JPEG")
    return encoded.getvalue()
