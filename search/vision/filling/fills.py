"""From a painted photo and other photos of its scene, to a few ways of filling it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.filling.holes import Hole, find_holes
from search.vision.filling.intruders import with_intruders
from search.vision.filling.layers import Layer, Patch, alike, combine, covers, lay
from search.vision.filling.planes import Ring, SourceView, describe_around, find_planes, relate, soft_grey
from search.vision.filling.smoothing import Floats, Mask, blur
from search.vision.turns import Turn

MOST_LAYERS = 6
MOST_CANDIDATES = 4
# Both were chosen on the benchmark's photos, with other holes than it reports.
MOST_MISFIT = 0.6
MOST_DOUBT = 0.25

COPY_BLUR_PX = 2.0  # hides what resizing and compression do to a copy

Placed = list[tuple[Hole, Patch]]


class FillOutcome(StrEnum):
    FILLED = "filled"
    NO_PHOTOS = "no_photos"
    NOT_COVERED = "not_covered"
    NOT_ALIGNED = "not_aligned"
    NO_DIFFERENT = "no_different"


@dataclass(frozen=True, kw_only=True, eq=False)
class Filling:
    hole: Hole
    outcome: FillOutcome
    patches: tuple[Patch, ...] = ()  # best first, and each unlike the others


def fill_holes(
    pixels: NDArray[np.uint8], painted: Mask, sources: Mapping[int, NDArray[np.uint8]], turn: Turn | None = None
) -> list[Filling]:
    """Photos are (H, W, 3) RGB, about 1,000 pixels long. `turn` is what sets the painted one upright."""
    if not sources:
        return [Filling(hole=hole, outcome=FillOutcome.NO_PHOTOS) for hole in find_holes(painted)]
    described, places = describe_around(pixels, painted, turn)
    views = [view for source, other in sources.items() if (view := relate(described, places, source, other))]
    grey = soft_grey(pixels)
    return [_fill(pixels[hole.window].astype(np.float32), hole, grey, views) for hole in find_holes(painted)]


def candidates(fillings: list[Filling]) -> list[Placed]:
    """Ways to fill the whole photo, best first. The nth has each hole's nth patch, or its best if it has too few."""
    filled = [each for each in fillings if each.patches]
    return [
        [(each.hole, each.patches[rank if rank < len(each.patches) else 0]) for each in filled]
        for rank in range(max((len(each.patches) for each in filled), default=0))
    ]


def paste(pixels: NDArray[np.uint8], painted: Mask, patches: Placed, made_at: tuple[int, ...]) -> NDArray[np.uint8]:
    """A copy in which only painted pixels differ. The patches were made on a photo of the shape `made_at`."""
    result = pixels.copy()
    zoom = np.divide(painted.shape, made_at[:2])
    for hole, patch in patches:
        start = np.array([side.start for side in hole.window])
        first, last = (np.round(edge * zoom).astype(int) for edge in (start, start + hole.inside.shape))
        window = slice(first[0], last[0]), slice(first[1], last[1])
        size = result[window].shape[1::-1]
        inside = cv2.resize(hole.inside.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
        colours = cv2.resize(patch.colours.round().clip(0, 255).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
        np.copyto(result[window], colours, where=(inside & painted[window])[..., None])
    return result


def _fill(photo: Floats, hole: Hole, grey: Floats, views: list[SourceView]) -> Filling:
    if not views:
        return Filling(hole=hole, outcome=FillOutcome.NO_PHOTOS)
    layers, copies = _lay_best(photo, hole, Ring(hole, grey), views)
    if not covers(hole, layers):
        return Filling(
            hole=hole, outcome=FillOutcome.NO_DIFFERENT if len(copies) == len(views) else FillOutcome.NOT_COVERED
        )
    patches: list[Patch] = []
    for patch in filter(_is_aligned, _best_first(photo, hole, layers)):
        if not any(alike(hole, patch.colours, kept.colours) for kept in patches):
            patches.append(patch)
    if not patches:
        return Filling(hole=hole, outcome=FillOutcome.NOT_ALIGNED)
    return Filling(hole=hole, outcome=FillOutcome.FILLED, patches=tuple(patches[:MOST_CANDIDATES]))


def _best_first(photo: Floats, hole: Hole, layers: list[Layer]) -> list[Patch]:
    """The sources together, then each alone. Those with somebody in the hole come last, and count only if all have."""
    by_source = {layer.source: [each for each in layers if each.source == layer.source] for layer in layers}
    alone = [combine(photo, hole, own) for own in by_source.values() if covers(hole, own)]
    alone.sort(key=lambda patch: patch.misfit)
    aligned = list(filter(_is_aligned, alone))
    crowded = with_intruders(photo, hole, alone, aligned)
    if any(patch not in crowded for patch in aligned):
        layers = [layer for layer in layers if not any(layer.source in patch.sources for patch in crowded)]
    together = [combine(photo, hole, layers)] if len({layer.source for layer in layers}) > 1 else []
    return together + sorted(alone, key=crowded.__contains__)


def _is_aligned(patch: Patch) -> bool:
    return patch.misfit <= MOST_MISFIT and patch.doubt <= MOST_DOUBT


def _lay_best(photo: Floats, hole: Hole, ring: Ring, views: list[SourceView]) -> tuple[list[Layer], set[int]]:
    """Also gives the sources that were passed over for showing just what is under the paint, as a copy would."""
    planes = [(view, plane) for view in views for plane in find_planes(ring, view)]
    layers: list[Layer] = []
    copies: set[int] = set()
    for view, plane in sorted(planes, key=lambda pair: -pair[1].likeness):
        if view.source in copies or len(layers) == MOST_LAYERS:
            continue
        layer = lay(photo, hole, view, plane)
        if alike(hole, blur(layer.colours, COPY_BLUR_PX), blur(photo, COPY_BLUR_PX)):
            copies.add(view.source)
        elif layer.seen[hole.inside].any():
            layers.append(layer)
    return layers, copies
