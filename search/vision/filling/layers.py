"""Makes a hole's patch out of layers.

A layer is one plane of another view laid over the hole: warped, refined by optical flow, and matched in colour. The
layers are then blended, dropping whatever few of them show.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.filling.holes import Hole
from search.vision.filling.planes import Plane, SourceView
from search.vision.filling.smoothing import TINY, Floats, Mask, as_weights, blur, local_mean, membrane

# Laying one layer.
FLOW_BLUR_PX = 4.0  # a stiffer flow cannot make wrong pixels look right
USUAL_FLOW_PX = 6.0  # a longer one is more often another plane, or a mistake
DETAIL_PX = 6.0  # anything broader is lighting, which blending mends
ERROR_BLUR_PX = 5.0
MOST_GAIN = 2.0
NOISE = 9.0  # in squared levels
STRANGER_LEVELS = 25.0  # a difference in colour beyond this may be somebody standing there

# Blending them.
FAIR_ERROR = 0.5  # as a share of a blank's; a layer's vote falls steeply past it
AGREEMENT_PX = 4.0
DISSENT_LEVELS = 5.0  # a layer this much further from the others than the most typical one weighs 1/e as much
SURROUNDINGS_VOTE = 0.7  # of a good view's: it settles a tie between two views, and lends no pixels
GHOST_LEVELS = 40.0  # a layer this far from the leading one would show through it
LEAST_SHARE = 0.1  # a layer that has no more anywhere is left out, and needs no credit
ALIKE_LEVELS = 8.0
UNNOTICED_LEVELS = 7.0
CROWDED_SHARE = 0.15  # so much of the rim may be other passers-by, and is not held against a patch


@dataclass(frozen=True, kw_only=True, eq=False)
class Layer:
    """The arrays cover the hole's window."""

    source: int
    colours: Floats  # (h, w, 3)
    seen: Mask  # (h, w): inside the view's frame
    error: Floats  # (h, w, 1): squared levels, measured on the ring and interpolated across the hole


def lay(photo: Floats, hole: Hole, view: SourceView, plane: Plane) -> Layer:
    """`photo` is the hole's window, (h, w, 3)."""
    source = cv2.GaussianBlur(view.pixels, (0, 0), 0.4 * plane.zoom) if plane.zoom > 1.3 else view.pixels
    grid = np.dstack(np.meshgrid(*map(np.arange, hole.inside.shape[::-1]))).astype(np.float32) + hole.corner
    colours, seen = _warp(np.asarray(source), grid, plane)
    grid += _flow(photo, _match_colours(photo, colours, hole.ring & seen), hole.known & seen)
    colours, seen = _warp(np.asarray(source), grid, plane)
    colours = _match_colours(photo, colours, hole.ring & seen)

    shared = as_weights(hole.known & seen)
    near = as_weights(hole.rim)
    unrelated = 2 * detail(photo, as_weights(hole.known))
    error = np.where(seen[..., None], detail(photo - colours, shared), unrelated)
    trust = without_strangers(photo - colours, shared)
    colours += membrane(local_mean(photo - colours, trust, 2), trust)
    return Layer(
        source=view.source, colours=colours, seen=seen, error=membrane(local_mean(error, near, ERROR_BLUR_PX), near)
    )


def without_strangers(difference: Floats, weights: Floats) -> Floats:
    """The weights, lowered where somebody seems to stand in one picture, so that blending does not smear them."""
    surprise = blur((difference**2).mean(axis=2, keepdims=True) * weights, 2) / STRANGER_LEVELS**2
    return np.asarray(weights / (1 + surprise**4), np.float32)


def _warp(source: NDArray[np.uint8], grid: Floats, plane: Plane) -> tuple[Floats, Mask]:
    places = np.asarray(cv2.perspectiveTransform(grid, plane.homography), np.float32)
    x, y = places[..., 0], places[..., 1]
    seen = (x > -1) & (y > -1) & (x < source.shape[1]) & (y < source.shape[0])
    return cv2.remap(source, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE).astype(np.float32), seen


def _match_colours(photo: Floats, colours: Floats, where: Mask) -> Floats:
    """Gives each channel the photo's mean and spread. Both are blurred first, or a soft view would gain contrast."""
    if not where.any():
        return colours
    ours, theirs = (local_mean(each, as_weights(where), 2)[where] for each in (photo, colours))
    gain, offset = 1, np.median(ours - theirs, axis=0)
    for _ in range(2):  # leaving out whoever stands in either ring
        misses = np.abs(theirs * gain + offset - ours).max(axis=1)
        usual = misses <= max(3 * np.median(misses), STRANGER_LEVELS)
        gain = np.sqrt((ours[usual].var(axis=0) + NOISE) / (theirs[usual].var(axis=0) + NOISE))
        gain = np.clip(gain, 1 / MOST_GAIN, MOST_GAIN)
        offset = (ours[usual] - theirs[usual] * gain).mean(axis=0)
    return np.asarray(colours * gain + offset, np.float32)


def _flow(photo: Floats, colours: Floats, shared: Mask) -> Floats:
    """(h, w, 2): measured where both are known, and carried smoothly across the rest."""
    ours, theirs = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)[..., None] for each in (photo, colours))
    weights = as_weights(shared)
    ours = theirs + membrane(ours - theirs, weights)  # so that the hole's edge is no feature
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchStride(4)
    search.setVariationalRefinementIterations(2)
    first, second = (each.clip(0, 255).astype(np.uint8) for each in (ours, theirs))
    flow = np.asarray(search.calc(first, second, np.empty(0, np.float32)), np.float32)
    modest = 1 / (1 + ((flow**2).sum(axis=2, keepdims=True) / USUAL_FLOW_PX**2) ** 2)
    clear = weights * (blur(weights, 2) > 0.95) * modest
    return membrane(local_mean(flow, clear, FLOW_BLUR_PX), clear)


def detail(values: Floats, weights: Floats) -> Floats:
    """(h, w, 1): the squared departure from the local mean."""
    return np.asarray(((values - local_mean(values, weights, DETAIL_PX)) ** 2).mean(axis=2, keepdims=True), np.float32)


@dataclass(frozen=True, kw_only=True, eq=False)
class Patch:
    colours: Floats  # (h, w, 3), over the hole's window
    sources: frozenset[int]
    misfit: float  # the share of the rim's detail that its layers leave unexplained
    doubt: float  # the share of the hole where they fit the nearby rim worse than a blank would


def covers(hole: Hole, layers: Sequence[Layer]) -> bool:
    return bool(layers) and bool(np.any([layer.seen[hole.inside] for layer in layers], axis=0).all())


def alike(hole: Hole, first: Floats, second: Floats) -> bool:
    """No part of the hole looks different in the two."""
    return bool(distance(first, second)[hole.inside].max() < ALIKE_LEVELS)


def combine(photo: Floats, hole: Hole, layers: Sequence[Layer]) -> Patch:
    """Poisson blending (Pérez et al. 2003): the layers' gradients, with the photo's colours at the hole's edge.

    Between them the layers must cover the hole.
    """
    rim = as_weights(hole.rim)
    blank_error = membrane(local_mean(detail(photo, as_weights(hole.known)), rim, ERROR_BLUR_PX), rim)
    shares = _shares(photo, hole, layers, blank_error)
    used = shares[:, hole.inside, 0].max(axis=1) > LEAST_SHARE
    layers, shares = [layer for layer, kept in zip(layers, used, strict=True) if kept], _normalised(shares[used])
    mixed = np.asarray((shares * np.stack([layer.colours for layer in layers])).sum(axis=0), np.float32)
    seen = shares.sum(axis=0)[..., 0] > 0.5
    errors = np.stack([layer.error for layer in layers])
    error = np.where(seen[..., None], (shares * errors).sum(axis=0), errors.max(axis=0))
    judged = hole.rim & (error[..., 0] <= np.quantile(error[hole.rim], 1 - CROWDED_SHARE))
    return Patch(
        colours=mixed + membrane(photo - mixed, without_strangers(photo - mixed, as_weights(hole.known & seen))),
        sources=frozenset(layer.source for layer in layers),
        misfit=float(error[judged].sum() / (blank_error[judged] + NOISE).sum()),
        doubt=float((error > blank_error + UNNOTICED_LEVELS**2)[hole.inside].mean()),
    )


def _shares(photo: Floats, hole: Hole, layers: Sequence[Layer], blank_error: Floats) -> Floats:
    """(L, h, w, 1), adding up to 1 wherever a layer sees: a softened median that leans to the best aligned."""
    seen = np.stack([as_weights(layer.seen) for layer in layers])
    if len(layers) == 1:
        return seen
    errors = np.stack([layer.error for layer in layers]) + NOISE
    votes = seen / (1 + (errors / (FAIR_ERROR * blank_error + 4 * NOISE)) ** 4)
    votes /= votes.max(axis=0) + np.float32(TINY**5)
    dissent = _dissent(photo, hole, layers, votes)
    dissent -= np.where(seen > 0, dissent, dissent.max()).min(axis=0)
    weights = _normalised(votes / errors * np.exp(-np.clip(dissent / DISSENT_LEVELS, 0, 20)))

    leaders = np.stack([blur(each, AGREEMENT_PX) for each in weights]).argmax(axis=0)
    leading = np.take_along_axis(np.stack([layer.colours for layer in layers]), leaders[None], axis=0)[0]
    ghostly = np.stack([distance(layer.colours, leading) for layer in layers]) / GHOST_LEVELS
    weights = _normalised(weights / (1 + ghostly**6))
    # Softened, so that no seam shows where one layer takes over or its frame ends.
    softened = [blur(weight, 2) * sees * blur(sees, 3) ** 4 for weight, sees in zip(weights, seen, strict=True)]
    return _normalised(np.stack(softened))


def _dissent(photo: Floats, hole: Hole, layers: Sequence[Layer], votes: Floats) -> Floats:
    """(L, h, w, 1): each layer's mean distance from the others. The planes of one view share its vote."""
    planes = Counter(layer.source for layer in layers)
    votes = np.stack([vote / planes[layer.source] for vote, layer in zip(votes, layers, strict=True)])
    surroundings = membrane(photo, as_weights(hole.known))
    total = np.stack([SURROUNDINGS_VOTE * distance(layer.colours, surroundings) for layer in layers])
    for first, second in combinations(range(len(layers)), 2):
        apart = distance(layers[first].colours, layers[second].colours)
        total[first] += votes[second] * apart
        total[second] += votes[first] * apart
    return np.asarray(total / (votes.sum(axis=0) + SURROUNDINGS_VOTE), np.float32)


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum(axis=0) + np.float32(TINY**5)), np.float32)


def distance(first: Floats, second: Floats) -> Floats:
    return np.sqrt(blur(((first - second) ** 2).mean(axis=2, keepdims=True), AGREEMENT_PX))
