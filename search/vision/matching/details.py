"""Finds where a small detail lies in a whole photo, by trying it at every place and size.

A photo's stored keypoints are spread over all of it, so a window or a statue may hold too few of them to align by.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.blocks import BlockMatch, Edges, Grey, match_blocks
from search.vision.matching.keypoints import KeypointMatch
from search.vision.parameters import DETAILS

SIDE_PX = 20  # of the detail, as it is slid over the photo
SIZES = 0.05 * 1.2 ** np.arange(14)  # of the detail, in the photo's longer sides
FLAT_CONTRAST = 4.0  # grey levels; fainter texture is not amplified to full strength
MOST_SIDE_PX = 128  # a preview seldom shows a detail larger, and finer blocks would hold nothing


class Detail(NamedTuple):
    """A query, made ready once for all the photos that it is sought in."""

    grey: Grey
    edges: Edges

    @classmethod
    def of(cls, description: Description, grey: Grey) -> "Detail":
        size = _size(grey, min(MOST_SIDE_PX, max(grey.shape)))
        small = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
        return cls(small, Edges.of(description, small))


def match_detail(
    detail: Detail, photo: Description, grey: Grey, match: KeypointMatch
) -> tuple[BlockMatch, NDArray[np.float64]]:
    """The best of a few alignments, by keypoints and by sweeping, and its homography from the detail to the photo."""

    def tried(homography: NDArray[np.float64]) -> tuple[BlockMatch, NDArray[np.float64]]:
        return match_blocks(detail.edges, photo, grey, homography), homography

    results = [tried(match.homography)]
    if results[0][0].strength < DETAILS.chance_blocks:
        results += map(tried, sweep(detail.grey, grey)[: DETAILS.sizes_tried])
    blocks, homography = max(results, key=lambda result: result[0].strength)
    if len(blocks.here) >= 3:  # they tell the slant of the wall, which a sweep leaves out
        tolerance = DETAILS.aligning_error * abs(homography[0, 0])
        affine, _ = cv2.estimateAffine2D(blocks.here, blocks.there, ransacReprojThreshold=tolerance)
        if affine is not None and np.isfinite(affine).all() and np.linalg.det(affine[:, :2]) > 0:
            results.append(tried(np.vstack([affine, [0, 0, 1]])))
    return max(results, key=lambda result: result[0].strength)


def sweep(detail: Grey, photo: Grey) -> list[NDArray[np.float64]]:
    """For each size that fits, the (3, 3) homography from the detail to its likeliest place. Best first."""
    template = _texture(cv2.resize(detail, _size(detail, SIDE_PX), interpolation=cv2.INTER_AREA))
    found = []
    for share in SIZES:
        size = _size(photo, SIDE_PX / share)
        if size[0] < template.shape[1] or size[1] < template.shape[0]:
            break
        while photo.shape[1] >= 2 * size[0] and min(photo.shape) > 1:  # resizing alone would alias
            photo = np.asarray(cv2.pyrDown(photo))
        scores = cv2.matchTemplate(_texture(cv2.resize(photo, size)), template, cv2.TM_CCORR_NORMED)
        _, score, _, corner = cv2.minMaxLoc(scores)
        x, y = np.divide(corner, max(size))
        found.append((score, np.array([[share, 0, x], [0, share, y], [0, 0, 1]])))
    return [homography for _, homography in sorted(found, key=lambda each: -each[0])]


def _size(picture: Grey, side_px: float) -> tuple[int, int]:
    height, width = (max(round(length * side_px / max(picture.shape)), 1) for length in picture.shape)
    return width, height


def _texture(picture: cv2.typing.MatLike) -> NDArray[np.float32]:
    """With the light and the contrast evened out."""
    relief = picture.astype(np.float32) - cv2.blur(picture.astype(np.float32), (5, 5))
    return np.asarray(relief / np.sqrt(cv2.blur(relief * relief, (7, 7)) + FLAT_CONTRAST**2), np.float32)
