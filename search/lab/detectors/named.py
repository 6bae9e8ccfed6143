"""Every detector, by the name that users give. OpenCV's MSER (Matas et al. 2002) is the peer of the project's own."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.lab.detectors.affine import MOMENTS, AffineParams, Ellipses, Finder, extract_affine, fit_ellipses
from search.lab.detectors.edges import EdgeParams, find_edge_regions
from search.lab.detectors.medial import MedialParams, find_medial
from search.vision.features.description import Detector
from search.vision.features.sift import SiftParams, extract_sift


def find_mser(grey: NDArray[np.uint8]) -> Ellipses:
    """Largest first, since OpenCV does not tell how stable each region is."""
    found = cv2.MSER.create().detectRegions(grey)[0] if min(grey.shape) >= 3 else ()
    moments = np.empty((len(found), MOMENTS))
    for row, pixels in zip(moments, sorted(found, key=len, reverse=True), strict=True):
        x, y = np.ascontiguousarray(np.transpose(pixels), np.float64)
        row[:] = len(x), x.sum(), y.sum(), x @ x, x @ y, y @ y
    return fit_ellipses(moments)


class NamedDetector(NamedTuple):
    label: str
    detect: Detector


FINDERS: dict[str, tuple[str, Finder]] = {
    "edges": ("Regions from edges", partial(find_edge_regions, params=EdgeParams())),
    "medial": ("Medial regions", partial(find_medial, params=MedialParams())),
    "mser": ("MSER", find_mser),
}
DEFAULT_DETECTOR = "sift"
DETECTORS = {DEFAULT_DETECTOR: NamedDetector("SIFT", partial(extract_sift, params=SiftParams()))} | {
    name: NamedDetector(label, partial(extract_affine, find=find, params=AffineParams()))
    for name, (label, find) in FINDERS.items()
}
