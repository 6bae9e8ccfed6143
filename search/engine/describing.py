"""Describes photos at the chosen quality, and keeps their descriptions."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from django.conf import settings
from numpy.typing import NDArray

from search.common.chunks import id_list
from search.engine.building import graph_path
from search.engine.weights import current_quality, fetch_weights, weights_state
from search.models import Edge, Features, IndexEntry, Revision, changing_collection
from search.vision.features.description import Description, Regions
from search.vision.features.dino import Dino
from search.vision.features.extraction import NO_MODEL, appearance_of, extract
from search.vision.features.sift import SiftParams, extract_sift
from search.vision.threads import together, using_cores

logger = logging.getLogger(__name__)

MOST_BYTES_KEPT = 48_000_000  # of descriptions in each process: about a thousand

_loading = threading.Lock()


def current_dino() -> Dino | None:
    model = current_quality().model
    if (state := weights_state()).damaged:
        state = fetch_weights()
    if not state.ready:
        return None
    with _loading:
        return _load(model.name, graph_path(model), settings.VISEARCH_THREADS)


@lru_cache(maxsize=1)
def _load(name: str, path: Path, threads: int) -> Dino:
    return Dino(name, path, threads=threads)


@contextmanager
def allowed_cores() -> Iterator[None]:
    with using_cores(settings.VISEARCH_THREADS):
        yield


class Observation(NamedTuple):
    description: Description
    regions: Regions  # in full precision, which is not stored


@allowed_cores()
def observe(pixels: NDArray[np.uint8]) -> Observation:
    dino, patches = current_dino(), current_quality().patches
    appearance, regions = together(
        lambda: appearance_of(pixels, dino, patches) if dino else NO_MODEL, lambda: find_keypoints(pixels)
    )
    return Observation(extract(pixels, regions, appearance), regions)


def describe(pixels: NDArray[np.uint8]) -> Description:
    return observe(pixels).description


def find_keypoints(pixels: NDArray[np.uint8]) -> Regions:
    quality = current_quality()
    return extract_sift(pixels, SiftParams(max_features=quality.keypoints, side_px=quality.side_px))


@changing_collection()
def save_description(photo_id: int, description: Description) -> None:
    """Whatever was derived from an earlier description goes."""
    if IndexEntry.objects.filter(photo_id=photo_id).delete()[0] + Features.objects.filter(pk=photo_id).delete()[0]:
        Revision.bump([photo_id], losing=True)
        Edge.objects.touching([photo_id]).delete()
    Features.objects.create(photo_id=photo_id, data=description.to_bytes())
    IndexEntry.objects.create(photo_id=photo_id, model=description.model, quality=current_quality().name)


def load_descriptions(photo_ids: Sequence[int]) -> dict[int, Description]:
    """Damaged ones are left out, as removed ones are, so that one photo cannot fail every search near it."""
    found = {}
    for photo_id, data in Features.objects.filter(pk__in=id_list(photo_ids)).values_list("pk", "data"):
        try:
            found[photo_id] = Description.from_bytes(data)
        except ValueError as error:
            logger.warning("Photo %s is passed over until `visearch refresh` is run. %s", photo_id, error)
    return found


class RecentDescriptions:
    """Shortlists overlap, and reading a description takes a third as long as matching it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: LRUCache[int, Description] = LRUCache(MOST_BYTES_KEPT, lambda photo: photo.nbytes)

    def load(self, photo_ids: list[int]) -> dict[int, Description]:
        with self._lock:
            kept = {photo_id: self._kept[photo_id] for photo_id in photo_ids if photo_id in self._kept}
        fresh = load_descriptions(missing) if (missing := [pk for pk in photo_ids if pk not in kept]) else {}
        with self._lock:
            self._kept.update(fresh)
        return kept | fresh
