"""Guesses cheaply whether a photo that matched nothing is on its side, tilted or mirrored, before a full second try."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from search.engine.describing import Observation, current_dino, find_keypoints
from search.vision.features.description import Description, Regions
from search.vision.features.dino import Dino
from search.vision.features.extraction import extract
from search.vision.features.histograms import mirrored
from search.vision.indexing.top import top
from search.vision.matching.keypoints import match_keypoints
from search.vision.parameters import TURNING
from search.vision.ranking.catalogue import Catalogue, Hits
from search.vision.turns import QUARTERS, Turn, is_surely_upright, tilt_degrees, turn_pixels


def promising_turns(
    pixels: NDArray[np.uint8], observed: Observation, catalogue: Catalogue, allowed: NDArray[np.bool_], first_try: Hits
) -> Iterator[Turn]:
    dino, by_keypoints = current_dino(), [Turn.MIRRORED]
    if not dino or dino.name != catalogue.codebook.model:
        by_keypoints += QUARTERS
    elif not is_surely_upright(observed.description):
        yield from _likelier_quarters(pixels, dino, catalogue, allowed)
    if abs(tilt_degrees(pixels)) > TURNING.min_tilt_degrees:
        by_keypoints.append(Turn.STRAIGHTENED)
    likeliest = catalogue.ids[first_try.rows[: TURNING.glance_photos]].tolist()
    enough = max(TURNING.glance_inliers, first_try.inliers[0] + 1)
    for turn in by_keypoints:
        turned = _keypoints_after(turn, pixels, observed)
        by_sift = catalogue.by_sift(catalogue.codebook.sift.sign(turned.sift), allowed)
        others = catalogue.fetch(catalogue.ids[top(by_sift, TURNING.glance_photos, allowed)].tolist())
        photos = others | dict(zip(likeliest, first_try.photos, strict=False))
        if any(match_keypoints(turned, other).inliers.sum() >= enough for other in photos.values()):
            yield turn


def _keypoints_after(turn: Turn, pixels: NDArray[np.uint8], observed: Observation) -> Description:
    if turn != Turn.MIRRORED:
        turned = turn_pixels(pixels, turn)
        return extract(turned, find_keypoints(turned))
    frames = observed.regions.frames.copy()
    frames[:, 0] = observed.description.extent[0] - frames[:, 0]
    return extract(pixels, Regions(frames, mirrored(observed.regions.descriptors)))


def _likelier_quarters(
    pixels: NDArray[np.uint8], dino: Dino, catalogue: Catalogue, allowed: NDArray[np.bool_]
) -> list[Turn]:
    """A photo resembles the collection most when it is upright."""
    likeness = {
        turn: catalogue.similarity(dino(turn_pixels(pixels, turn), TURNING.glance_patches)[0], allowed).max()
        for turn in (None, *QUARTERS)
    }
    return sorted((turn for turn in QUARTERS if likeness[turn] > likeness[None]), key=lambda turn: -likeness[turn])
