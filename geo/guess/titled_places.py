"""The collection's places with what their photos' titles mean, kept up to date in each process."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db.models import F, QuerySet
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from geo.models import CommonsArea
from search.common.chunks import id_list, in_chunks
from search.common.geometry import most_central
from search.engine.meanings import Meanings, unpacked
from search.engine.roster import Among, Columns, Follower, as_columns, photos_among
from search.models import Photo, PhotoMeaning
from search.vision.features.siglip import unit

CELL_DEGREES = 0.001  # photos within about 100 m are one place
MOST_PLACES = 20_000  # the most photographed
MOST_TITLES = 20  # of each

_grouping = Lock()


class Place(NamedTuple):
    photo_ids: list[int]
    position: tuple[float, float]
    meaning: Meanings


class Places:
    """N of them, each under a digest of what it was made from."""

    def __init__(self, by_digest: dict[int, Place]) -> None:
        self.members = [place.photo_ids for place in by_digest.values()]
        self.positions = np.array([place.position for place in by_digest.values()])  # (N, 2)
        self.meanings = np.array([place.meaning for place in by_digest.values()])  # (N, D)
        self.by_digest = {
            digest: place._replace(meaning=row)  # so that each is held once
            for (digest, place), row in zip(by_digest.items(), self.meanings, strict=True)
        }


@dataclass
class _Known:
    digest: int = 0  # of every title
    places: Places = field(default_factory=lambda: Places({}))


def titled_places(model: str, *, public_only: bool) -> Places:
    """After a change, only the places whose titles differ are read again."""
    with _grouping:
        known = _known(settings.VISEARCH_HOME, model, public_only)
        ids, public, cells, digests = _follower(model).current()[1]
        if public_only and not public.all():
            ids, cells, digests = ids[public], cells[public], digests[public]
        if (digest := int(digests.sum())) != known.digest:
            groups, before = {int(digests[rows].sum()): ids[rows] for rows in _busiest(cells)}, known.places.by_digest
            new = {key: members.tolist() for key, members in groups.items() if key not in before}
            found = before | read_places(model, public_only, new)
            known.digest, known.places = digest, Places({key: found[key] for key in groups if key in found})
        return known.places


def _busiest(cells: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The first rows of each of the commonest cells."""
    rows = np.argsort(cells, kind="stable")
    _, starts, sizes = np.unique(cells[rows], return_index=True, return_counts=True)
    chosen = np.lexsort((rows[starts], -sizes))[:MOST_PLACES]
    return [rows[starts[k] : starts[k] + min(sizes[k], MOST_TITLES)] for k in chosen]


def read_places(model: str, public_only: bool, groups: dict[int, list[int]]) -> dict[int, Place]:
    """A group whose photos have all gone meanwhile is left out."""
    places = {}
    for keys in in_chunks(groups):
        photos = Photo.objects.visible(public_only).filter(pk__in=id_list(pk for key in keys for pk in groups[key]))
        read = _titled(model, photos).values_list("pk", "photo__latitude", "photo__longitude", "title_vector")
        rows = {row[0]: row for row in read}
        for key in keys:
            if members := [rows[pk] for pk in groups[key] if pk in rows]:
                positions, vectors = [row[1:3] for row in members], unpacked(row[3] for row in members)
                ids = [row[0] for row in members]
                places[key] = Place(ids, positions[most_central(positions)], unit(vectors.sum(axis=0)))
    return places


def _titled(model: str, photos: QuerySet[Photo]) -> QuerySet[Any]:
    # A check's photos were fetched because their sight's name fitted, so their titles would only echo the guess.
    photos = photos.filter(latitude__isnull=False).exclude(files__source__commons_area__bounds=CommonsArea.OF_CHECKS)
    return PhotoMeaning.objects.filter(model=model, title=F("photo__title"), photo__in=photos).exclude(title_vector=b"")


def _read_titles(model: str, ids: Among) -> Columns:
    """Each one's id, whether it is public, its cell, and a digest of what it gives to its place."""
    read = _titled(model, photos_among(ids)).order_by("pk")
    rows = read.values_list("pk", "photo__public", "photo__latitude", "photo__longitude", "title").iterator()
    return as_columns(
        (
            (pk, public, _cell(north, east), xxh3_64_intdigest(repr((pk, north, east, title)).encode()))
            for pk, public, north, east, title in rows
        ),
        "i8,?,i8,u8",
    )


def _cell(latitude: float, longitude: float) -> int:
    return round(latitude / CELL_DEGREES) * 2**32 + round(longitude / CELL_DEGREES)


@lru_cache(maxsize=1)
def _follower(model: str) -> Follower:
    return Follower(partial(_read_titles, model))


@lru_cache(maxsize=2)
def _known(_home: object, _model: str, _public_only: bool) -> _Known:
    return _Known()
