"""The separate painted parts of a photo, each with the ring of known pixels around it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.filling.smoothing import Floats, Mask

RING_PX = 24
RIM_PX = 12
BLEED_PX = 2  # how far shrinking and enlarging carry a colour; a hole is this much larger than its paint
JOIN_PX = 8  # strokes within twice this of each other are one hole


@dataclass(frozen=True, kw_only=True, eq=False)
class Hole:
    """The arrays are (h, w), and cover `window` of the photo."""

    window: tuple[slice, slice]  # rows and columns
    box: list[float]  # x1, y1, x2, y2, in fractions of the photo's width and height
    inside: Mask
    known: Mask  # neither in this hole nor in another
    distance_px: Floats  # from this hole

    @property
    def ring(self) -> Mask:
        return self.known & (self.distance_px <= RING_PX)

    @property
    def rim(self) -> Mask:
        """The part of the ring that says most about the hole."""
        return self.known & (self.distance_px <= RIM_PX)

    @property
    def corner(self) -> NDArray[np.float32]:
        """The window's first x and y."""
        return np.array([self.window[1].start, self.window[0].start], np.float32)

    def points(self, chosen: Mask) -> NDArray[np.float32]:
        """(N, 2): x and y in the photo."""
        return np.argwhere(chosen)[:, ::-1].astype(np.float32) + self.corner


def grow(mask: Mask, by_px: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * by_px + 1,) * 2, np.uint8)), np.bool_)


def hole_windows(painted: Mask) -> tuple[NDArray[np.int32], list[tuple[slice, slice]]]:
    """Labels, which count from 1, and each label's window."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(grow(painted, JOIN_PX).astype(np.uint8))
    margin = BLEED_PX + RING_PX - JOIN_PX
    windows = [
        (slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin))
        for x, y, width, height, _ in boxes[1:].tolist()
    ]
    return np.asarray(labels, np.int32), windows


def find_holes(painted: Mask) -> list[Hole]:
    """The separate painted parts, from left to right."""
    labels, windows = hole_windows(painted)
    unknown, holes = grow(painted, BLEED_PX), []
    for label, window in enumerate(windows, start=1):
        inside = unknown[window] & (labels[window] == label)
        distance = np.asarray(cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 3), np.float32)
        x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
        x, y = x + window[1].start, y + window[0].start
        box = np.divide([x, y, x + width, y + height], painted.shape[::-1] * 2).round(4).tolist()
        holes.append(Hole(window=window, box=box, inside=inside, known=~unknown[window], distance_px=distance))
    return sorted(holes, key=lambda hole: hole.box)
