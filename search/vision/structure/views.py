"""Photos as reconstruction needs them: with several times the features that are stored for searching."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.features.extraction import describe_by_sift
from search.vision.features.sift import SiftParams
from search.vision.matching.neighbours import mutual_neighbours, nearest
from search.vision.parameters import MATCHING

RICH_SIFT = SiftParams(max_features=6000, side_px=2048, max_enlargement=2.0, min_contrast=0.003)


@dataclass(frozen=True, kw_only=True, eq=False)
class DescribedView:
    """Lengths are in units of the photo's longer side."""

    photo_id: int
    extent: tuple[float, float]
    focal: float | None  # as the camera recorded it
    keypoints: NDArray[np.float32]  # (N, 2)
    codes: Codes  # (N, 4)
    colours: NDArray[np.uint8]  # (N, 3)


def describe_view(photo_id: int, pixels: NDArray[np.uint8], focal: float | None) -> DescribedView:
    description = describe_by_sift(pixels, RICH_SIFT)
    keypoints = description.frames[:, :2]
    columns, rows = (keypoints * max(pixels.shape[:2])).astype(np.intp).T
    return DescribedView(
        photo_id=photo_id,
        extent=description.extent,
        focal=focal,
        keypoints=keypoints,
        codes=description.sift,
        colours=pixels[rows, columns],
    )


def distinct_matches(one: Codes, other: Codes, max_ratio: float) -> NDArray[np.uint32]:
    """(M, 2) indices of mutual neighbours that have no rival within this ratio. Either side may be empty."""
    if len(other) < 2:
        return np.empty((0, 2), np.uint32)
    partners, distances = mutual_neighbours(one, other)
    close = np.flatnonzero((partners >= 0) & (distances <= MATCHING.max_sift_bits))
    best, rival = nearest(one[close], other, 2)[1].T
    distinct = close[best < max_ratio * rival]
    return np.column_stack([distinct, partners[distinct]]).astype(np.uint32)
