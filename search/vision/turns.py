"""The ways in which a photo may have been turned. Features are upright, so a turned photo must be turned back."""

from enum import StrEnum
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import SHIPPED
from search.vision.features.description import Description
from search.vision.restoring import picture_box, restored

SURELY_UPRIGHT = 0.3  # between -1 for a turned photo and 1 for an upright one


class Turn(StrEnum):
    """What is done to the photo to set it right."""

    LEFT = "left"
    UPSIDE_DOWN = "upside_down"
    RIGHT = "right"
    MIRRORED = "mirrored"
    STRAIGHTENED = "straightened"
    RESTORED = "restored"  # an old print: see restoring.py


QUARTERS = {Turn.LEFT: 1, Turn.UPSIDE_DOWN: 2, Turn.RIGHT: 3}  # anticlockwise
TILT_SIDE_PX = 256


def turn_pixels(pixels: NDArray[np.uint8], turn: Turn | None) -> NDArray[np.uint8]:
    if turn is None:
        return pixels
    if turn == Turn.RESTORED:
        return restored(pixels)
    if turn == Turn.STRAIGHTENED:
        size = pixels.shape[1], pixels.shape[0]
        return np.asarray(cv2.warpAffine(pixels, _straightening(pixels), size, borderMode=cv2.BORDER_REPLICATE))
    return np.ascontiguousarray(pixels[:, ::-1] if turn == Turn.MIRRORED else np.rot90(pixels, QUARTERS[turn]))


def turn_back(points: NDArray[np.floating], pixels: NDArray[np.uint8], turn: Turn | None) -> NDArray[np.floating]:
    """From (N, 2) fractions of the turned photo's width and height to those of the `pixels` that it came as."""
    x, y = points.T
    if turn == Turn.STRAIGHTENED:
        size, back = np.array(pixels.shape[1::-1]), cv2.invertAffineTransform(_straightening(pixels))
        x, y = np.clip((points * size @ back[:, :2].T + back[:, 2]) / size, 0, 1).T
    elif turn == Turn.RESTORED:
        start, end = np.reshape(picture_box(pixels), (2, 2)) / pixels.shape[1::-1]
        x, y = (start + points * (end - start)).T
    elif turn == Turn.MIRRORED:
        x = 1 - x
    elif turn:
        for _ in range(QUARTERS[turn]):
            x, y = 1 - y, x
    return np.column_stack([x, y])


def tilt_degrees(pixels: NDArray[np.uint8]) -> float:
    """How far clockwise the photo's commonest edges lean from level or plumb, from -45 to 45."""
    zoom = min(1, TILT_SIDE_PX / max(pixels.shape[:2]))
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    gradients = cv2.Scharr(grey, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    # The fourth power makes directions a quarter turn apart add up.
    squares = gradients * gradients
    weights = 1 / (np.abs(squares) * np.abs(gradients) + 1)
    return float(np.degrees(np.angle((squares * squares * weights).sum())) / 4)


def _straightening(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.asarray(cv2.getRotationMatrix2D((pixels.shape[1] / 2, pixels.shape[0] / 2), tilt_degrees(pixels), 1))


def is_surely_upright(photo: Description) -> bool:
    return bool(photo.model) and float(np.append(photo.vector, 1) @ _coefficients(photo.model)) > SURELY_UPRIGHT


@cache
def _coefficients(model: str) -> NDArray[np.float32]:
    """benchmarks/fit_upright.py fits them."""
    return np.asarray(np.load(SHIPPED / f"{model}-upright.npy"), np.float32)
