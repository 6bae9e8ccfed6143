"""Choosing the later photo that lines up best with an old one. Nothing is stored: a pair is known by its two ids."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.http import Http404
from numpy.typing import NDArray

from search.common.errors import UnreadableInput
from search.engine.describing import describe, load_descriptions
from search.engine.graph import edges_of
from search.engine.previews import preview_path, preview_pixels, stored_pixels, thumbnail_path
from search.models import Photo
from search.vision.features.description import Description
from search.vision.matching.blocks import Grey, to_grey
from search.vision.parameters import SCORING
from search.vision.restoring import is_monochrome, picture_of, restored
from search.vision.scenes.overlaying import Overlay, overlaid_pixels, overlay

MODERN_FROM = 2000
LEAST_YEARS_APART = 10
MOST_CONSIDERED, MOST_TRIED = 40, 8
_Version = tuple[Path, int]  # a preview, and when it was written


@dataclass(frozen=True)
class Pair:
    then: Photo
    now: Photo
    overlay: Overlay

    @property
    def public(self) -> bool:
        return self.then.public and self.now.public

    def pixels(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """Of one size, and lined up."""
        return overlaid_pixels(picture_of(preview_pixels(self.then.pk)), preview_pixels(self.now.pk), self.overlay)


def is_old(photo: Photo) -> bool:
    """With no date, one in black and white or sepia is taken to be old."""
    if photo.year:
        return photo.year < MODERN_FROM
    with suppress(UnreadableInput):
        return is_monochrome(stored_pixels(thumbnail_path(photo.pk)))
    return False


def is_later(now: Photo, then: Photo) -> bool:
    if now.year and then.year:
        return now.year - then.year >= LEAST_YEARS_APART
    return is_old(then) and not is_old(now)


def has_later_view(then: Photo, *, public_only: bool) -> bool:
    """Quick enough for any page, as it does not try whether they line up."""
    return any(is_later(now, then) for now in _same_view(then, public_only))


def _same_view(then: Photo, public_only: bool) -> list[Photo]:
    """Its verified matches, best first. A faded print has few in the graph, so those of its best match count too."""
    if not then.position or not (then.year or is_old(then)):
        return []
    visible = Photo.objects.visible(public_only)
    best_match = then.corrections.get("placing", {}).get("best_match")
    placed_by = list(visible.filter(pk=best_match).values_list("pk", flat=True))
    ids = dict.fromkeys([*placed_by, *(other for pk in (then.pk, *placed_by) for other in _matches(pk))])
    photos = visible.exclude(pk=then.pk).in_bulk(ids)
    return [photos[pk] for pk in ids if pk in photos][:MOST_CONSIDERED]


def _matches(photo_id: int) -> list[int]:
    edges = sorted(edges_of([photo_id]).tolist(), key=lambda edge: -edge[2])
    return [int(b if a == photo_id else a) for a, b, odds in edges if odds > SCORING.verified_odds]


def best_pair(then: Photo, *, public_only: bool) -> Pair | None:
    """A modern photo comes before one that is only less old, and then one that lets the pair be public."""
    later = [now for now in _same_view(then, public_only) if is_later(now, then)]
    ranks = {now.pk: (is_old(now), then.public and not now.public) for now in later}
    tried = sorted(later, key=lambda now: ranks[now.pk])[:MOST_TRIED]
    pairs = filter(None, (_pair(then, now) for now in tried))
    return min(pairs, key=lambda pair: (ranks[pair.now.pk], -pair.overlay.merit), default=None)


def pair_or_404(then_id: int, now_id: int, *, public_only: bool) -> Pair:
    """It outlasts the arrival of a better view, so that a link stays good."""
    then, now = (Photo.objects.visible(public_only).filter(pk=pk).first() for pk in (then_id, now_id))
    if then and now and is_later(now, then) and (pair := _pair(then, now)):
        return pair
    raise Http404("There is no such pair of photos.")


def _pair(then: Photo, now: Photo) -> Pair | None:
    with suppress(FileNotFoundError, UnreadableInput):  # a refresh makes a lost preview again
        if laid := _overlay(_version(then), _version(now), now.pk):
            return Pair(then, now, laid)
    return None


def _version(photo: Photo) -> _Version:
    return preview_path(photo.pk), preview_path(photo.pk).stat().st_mtime_ns


@lru_cache(maxsize=512)
def _overlay(then: _Version, now: _Version, now_id: int) -> Overlay | None:
    pixels = stored_pixels(now[0])
    return overlay(*_restored(then), load_descriptions([now_id]).get(now_id) or describe(pixels), to_grey(pixels))


@lru_cache(maxsize=2)
def _restored(then: _Version) -> tuple[Description, Grey]:
    pixels = stored_pixels(then[0])
    pixels = restored(pixels) if is_monochrome(pixels) else picture_of(pixels)
    return describe(pixels), to_grey(pixels)
