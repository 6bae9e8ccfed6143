"""Makes a scan of an old print more like the photo that it was: off its mount, and in full tones."""

import cv2
import numpy as np
from numpy.typing import NDArray

GLANCE_PX = 256
MOUNT_TOLERANCE = 8  # levels of 255, within which a mount is one colour
EVEN_RIM = 0.85  # of the outermost pixels have that colour, if there is a mount
PICTURE_SHARE = 0.3  # of the fullest row or column, for another to belong to the picture
LEAST_SIDE = 0.4  # of the scan's, for what is left
INSET = 0.015  # a print never lies quite straight
MOST_TINT = 6.0  # levels by which a toned print's colours stray from one line
LEAST_RANGE = 32  # levels between its darks and lights; stretching fewer would only show the grain
CLIPPED_PERCENT = 1.0


def picture_box(pixels: NDArray[np.uint8]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the picture inside its mount, and inside the scanner's bed around that."""
    height, width = pixels.shape[:2]
    small = cv2.medianBlur(_glance(pixels), 5).astype(np.int16)
    whole = np.array(small.shape[1::-1])
    start, end = np.zeros(2, np.intp), whole
    while inner := _inside_margin(small[start[1] : end[1], start[0] : end[0]]):
        if (inner[1] - inner[0] < LEAST_SIDE * whole).any():
            break
        start, end = start + inner[0], start + inner[1]
    left, top, right, bottom = (np.array([start, end]) * (width, height) // whole).flat
    return int(left), int(top), int(right), int(bottom)


def _inside_margin(small: NDArray[np.int16]) -> tuple[NDArray[np.intp], NDArray[np.intp]] | None:
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    colour = np.median(rim, axis=0)
    differs = np.abs(small - colour).max(axis=2) > MOUNT_TOLERANCE
    if (np.abs(rim - colour).max(axis=1) <= MOUNT_TOLERANCE).mean() < EVEN_RIM or not differs.any():
        return None
    spans = [np.flatnonzero(share >= PICTURE_SHARE * share.max()) for share in (differs.mean(0), differs.mean(1))]
    start, end = np.array([[span[0], span[-1] + 1] for span in spans]).T
    inset = int(np.ceil(INSET * (end - start).max()))
    return start + inset, end - inset


def _glance(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    zoom = min(1, GLANCE_PX / max(pixels.shape[:2]))
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def picture_of(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    left, top, right, bottom = picture_box(pixels)
    return pixels[top:bottom, left:right]


def in_full_tones(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """(H, W, 3) grey, from black to white."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    dark, light = np.percentile(grey[::2, ::2], [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
    levels = np.clip((np.arange(256) - dark) * 255 / max(light - dark, LEAST_RANGE), 0, 255).astype(np.uint8)
    return np.asarray(cv2.cvtColor(levels[grey], cv2.COLOR_GRAY2RGB))


def is_monochrome(pixels: NDArray[np.uint8]) -> bool:
    """Grey, or of one tint such as sepia."""
    colours = _glance(pixels).reshape(-1, 3).astype(np.float32)
    colours -= colours.mean(axis=0)
    return bool(np.linalg.eigvalsh(colours.T @ colours / len(colours))[1] < MOST_TINT**2)
