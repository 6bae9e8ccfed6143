"""Finds the sources in which somebody stands in the hole.

A vote is not enough: whoever walks along the street with the photographer is at the same spot in several photos.
"""

import cv2
import numpy as np

from search.vision.filling.holes import Hole
from search.vision.filling.layers import GHOST_LEVELS, Patch, distance
from search.vision.filling.smoothing import Floats, as_weights, membrane

LEAST_SHARE = 0.08  # of the hole, which was painted to fit a person; smaller differences are mostly parallax
STANDING_OUT_LEVELS = 20.0


def with_intruders(photo: Floats, hole: Hole, patches: list[Patch], rivals: list[Patch]) -> list[Patch]:
    """The patches with a sizeable shape that a rival lacks, where the rival is much more like the surroundings."""
    surroundings = membrane(photo, as_weights(hole.known))
    standing_out = {patch: distance(patch.colours, surroundings)[..., 0] for patch in {*patches, *rivals}}

    def intrudes(patch: Patch, rival: Patch) -> bool:
        disputed = distance(patch.colours, rival.colours)[..., 0] > GHOST_LEVELS
        odd = hole.inside & disputed & (standing_out[patch] - standing_out[rival] > STANDING_OUT_LEVELS)
        areas = cv2.connectedComponentsWithStats(odd.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
        return bool((areas > LEAST_SHARE * hole.inside.sum()).any())

    return [patch for patch in patches if any(intrudes(patch, rival) for rival in rivals if rival is not patch)]
