"""A large collection as database rows alone: photos in 200 towns, with files, and landmarks in proportion."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path

import numpy as np
from django.db import transaction

from geo.models import Decision, Landmark, LandmarkEdit, LandmarkLabel, Proposal
from search.models import Edge, Photo, PhotoFile, Source

LARGE = 100_000
TOWNS, PHOTOS_PER_LANDMARK = 200, 10
LINKED_SHARE = 5  # one photo in so many is of a landmark


@transaction.atomic
def add_photos(count: int) -> list[Photo]:
    """In runs of ten at one place. A tenth are private, and another tenth have no position."""
    source = Source.objects.get_or_create(name="Rows", kind=Source.Kind.FOLDER, path=Path("/rows"), public=True)[0]
    photos = Photo.objects.bulk_create(_photos(count // PHOTOS_PER_LANDMARK, first=Photo.objects.count()))
    PhotoFile.objects.bulk_create(PhotoFile(source=source, photo=each, path=f"/rows/{each.name}") for each in photos)
    return photos


def link_runs(photos: list[Photo]) -> None:
    runs = (photos[start : start + PHOTOS_PER_LANDMARK] for start in range(0, len(photos), PHOTOS_PER_LANDMARK))
    same_view = {"inliers": 60, "odds": 8, "transform": np.eye(3).ravel().tolist()}
    Edge.objects.bulk_create(Edge(a_id=a.pk, b_id=b.pk, **same_view) for run in runs for a, b in combinations(run, 2))


@transaction.atomic
def add_landmarks(photos: list[Photo]) -> None:
    """One for each run, with its labels, a proposal and a decision. Every other one is hidden."""
    leads = photos[::PHOTOS_PER_LANDMARK]
    landmarks = Landmark.objects.bulk_create(Landmark(iconic=lead, anchor=lead, public=True) for lead in leads)
    Landmark.photos.through.objects.bulk_create(
        Landmark.photos.through(landmark=landmarks[number // PHOTOS_PER_LANDMARK], photo=photo)
        for number, photo in enumerate(photos)
    )
    LandmarkLabel.objects.bulk_create(
        LandmarkLabel(
            landmark=each,
            public_only=public,
            name=f"Hall {each.pk}",
            search_text=f"hall{each.pk} oldtown",
            photo_count=PHOTOS_PER_LANDMARK - public,
        )
        for each in landmarks
        for public in (False, True)
    )
    LandmarkEdit.objects.bulk_create(
        LandmarkEdit(landmark=each, parts=[[each.iconic_id]], public=True, hidden=True) for each in landmarks[1::2]
    )
    Proposal.objects.bulk_create(
        Proposal(kind=Proposal.Kind.DUPLICATE, question=f"row {lead.pk}", value=0, photo=lead, details={"matches": []})
        for lead in leads
    )
    Decision.objects.bulk_create(Decision(username="curator", summary=f"Moved {lead}") for lead in leads)


def _photos(runs: int, first: int) -> Iterator[Photo]:
    towns = np.random.default_rng(0).uniform((-50, -130), (50, 150), (TOWNS, 2))
    rng = np.random.default_rng(first)
    places = rng.normal(towns[np.arange(runs) % TOWNS], 0.01).repeat(PHOTOS_PER_LANDMARK, axis=0)
    for k, position in enumerate(rng.normal(places, 0.0003).tolist()):
        photo = Photo(name=f"{first + k}.jpg", width=640, height=480, public=k % 10 != 8, author=f"Author {k % 97}")
        photo.title, photo.tags = f"Hall {(first + k) // PHOTOS_PER_LANDMARK} at dusk", ["hall", "old town"]
        photo.taken = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=k)
        photo.year, photo.date_first, photo.date_last = photo.taken.year, photo.taken.date(), photo.taken.date()
        if k % 10 != 9:
            photo.latitude, photo.longitude, photo.position_source = *position, "camera"
        yield photo
