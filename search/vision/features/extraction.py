"""From pixels to a description."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes, shipped_projection
from search.vision.features.description import PATCH_BITS, SIFT_BITS, Description, Regions
from search.vision.features.dino import Dino
from search.vision.features.sift import SiftParams, extract_sift


class Appearance(NamedTuple):
    """The model's part of a description."""

    model: str
    vector: NDArray[np.float32]
    grid: tuple[int, int]
    patches: Codes


NO_MODEL = Appearance("", np.empty(0, np.float32), (0, 0), np.empty((0, PATCH_BITS // 64), np.uint64))


def appearance_of(pixels: NDArray[np.uint8], dino: Dino, patches: int) -> Appearance:
    vector, tokens = dino(pixels, patches)
    codes = shipped_projection(dino.name, PATCH_BITS).encode(tokens.reshape(-1, len(vector)))
    return Appearance(dino.name, vector, tokens.shape[:2], codes)


def extract(pixels: NDArray[np.uint8], regions: Regions, appearance: Appearance = NO_MODEL) -> Description:
    """The description of (H, W, 3) RGB pixels, from what was found in them."""
    height, width = pixels.shape[:2]
    return Description(
        extent=(width / max(width, height), height / max(width, height)),
        frames=regions.frames,
        sift=shipped_projection("sift", SIFT_BITS).encode(regions.descriptors),
        **appearance._asdict(),
    )


def describe_by_sift(pixels: NDArray[np.uint8], params: SiftParams) -> Description:
    return extract(pixels, extract_sift(pixels, params))
