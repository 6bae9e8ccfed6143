"""The ways in which a photo may have been turned. Features are upright, so a turned photo must be turned back."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Turn(StrEnum):
    """What is done to the photo to set it right."""

    LEFT = "left"
    UPSIDE_DOWN = "upside_down"
    RIGHT = "right"
    MIRRORED = "mirrored"


QUARTERS = {Turn.LEFT: 1, Turn.UPSIDE_DOWN: 2, Turn.RIGHT: 3}  # anticlockwise


def turn_pixels(pixels: NDArray[np.uint8], turn: Turn | None) -> NDArray[np.uint8]:
    if turn is None:
        return pixels
    return np.ascontiguousarray(pixels[:, ::-1] if turn == Turn.MIRRORED else np.rot90(pixels, QUARTERS[turn]))


def turn_back(points: NDArray[np.floating], turn: Turn | None) -> NDArray[np.floating]:
    """From (N, 2) fractions of the turned photo's width and height to those of the photo as it came."""
    x, y = points.T
    if turn == Turn.MIRRORED:
        x = 1 - x
    elif turn:
        for _ in range(QUARTERS[turn]):
            x, y = 1 - y, x
    return np.column_stack([x, y])
