"""Makes a scan of an old print more like the photo that it was: off its mount, without scratches, in full tones."""

import cv2
import numpy as np
from numpy.typing import NDArray

GLANCE_PX = 256
MOUNT_TOLERANCE = 6  # levels of 255, within which a mount is one colour
EVEN_RIM = 0.85  # of the outermost pixels have that colour, if there is a mount
PICTURE_SHARE = 0.2  # of the fullest row or column, for another to belong to the picture
LEAST_SIDE = 0.4  # of the scan's, for what is left
INSET = 0.015  # a print never lies quite straight
MOST_TINT = 3.5  # levels by which a toned print's colours stray from one line; a dull day's stray further
MOST_WORN_TINT = 6.0  # a mount and stains bring colours of their own
LEAST_RANGE = 32  # levels between its darks and lights; stretching fewer would only show the grain
FADED_RANGE = 140
CLIPPED_PERCENT = 1.0
LEAST_RUN = 0.2  # of the longest run of the picture's rows or columns; a shorter one is a caption

WORKING_PX = 448  # a print that needs restoring holds little finer detail, and shrinking evens out its grain
SCRATCH, SCRATCH_RIM = 5.0, 2.5  # times the grain: how far a scratch stands out somewhere, and all along
GRAIN_LIMIT = 3.5  # times the grain; a weaker wave is taken for grain
TILE_PX, TILE_STEP_PX = 8, 2
SHARPENING_PX = 2.0
STAIN_SIDE, STAIN_SHARE = 1 / 12, 0.6  # changes of tone as broad as this are largely stains


def picture_box(pixels: NDArray[np.uint8]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the picture inside its mount, and inside the scanner's bed around that."""
    height, width = pixels.shape[:2]
    small = cv2.medianBlur(_shrunk(pixels), 5).astype(np.int16)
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
    start, end = np.array([_span(differs.mean(axis)) for axis in (0, 1)]).T
    inset = int(np.ceil(INSET * (end - start).max()))
    return start + inset, end - inset


def _span(shares: NDArray[np.floating]) -> tuple[int, int]:
    runs = np.flatnonzero(np.diff(shares >= PICTURE_SHARE * shares.max(), prepend=False, append=False)).reshape(-1, 2)
    lengths = runs[:, 1] - runs[:, 0]
    runs = runs[lengths >= LEAST_RUN * lengths.max()]
    return runs[0, 0], runs[-1, 1]


def _shrunk(pixels: NDArray[np.uint8], side_px: int = GLANCE_PX) -> NDArray[np.uint8]:
    zoom = min(1, side_px / max(pixels.shape[:2]))
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def picture_of(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    left, top, right, bottom = picture_box(pixels)
    return np.ascontiguousarray(pixels[top:bottom, left:right])


def is_monochrome(pixels: NDArray[np.uint8]) -> bool:
    """Grey, or of one tint such as sepia."""
    colours = _shrunk(pixels).reshape(-1, 3).astype(np.float32)
    colours -= colours.mean(axis=0)
    straying = np.linalg.eigvalsh(colours.T @ colours / len(colours))[1]
    return bool(straying < MOST_TINT**2 or (straying < MOST_WORN_TINT**2 and is_worn(pixels)))


def is_worn(pixels: NDArray[np.uint8]) -> bool:
    """On a mount, or faded."""
    picture = picture_of(pixels)
    dark, light = np.percentile(_shrunk(picture).mean(axis=2), [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
    return bool(picture.size < pixels.size or light - dark < FADED_RANGE)


def restored(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """(H, W, 3) RGB in. Out comes its `picture_box` in grey, perhaps smaller, with tones from black to white."""
    picture = _shrunk(picture_of(pixels), WORKING_PX)
    grey, grain = _without_scratches(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)))
    tones = _without_grain(grey.astype(np.float32), grain)
    tones = 2 * tones - cv2.GaussianBlur(tones, (0, 0), SHARPENING_PX)
    tones -= STAIN_SHARE * cv2.GaussianBlur(tones, (0, 0), STAIN_SIDE * max(tones.shape))
    dark, light = np.percentile(tones, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
    stretched = np.clip((tones - dark) * 255 / max(light - dark, LEAST_RANGE), 0, 255).astype(np.uint8)
    return np.asarray(cv2.cvtColor(stretched, cv2.COLOR_GRAY2RGB))


def _without_scratches(grey: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], float]:
    """Paints out thin lines and specks that are far stronger than the grain, whose strength it also gives."""
    standing_out = cv2.absdiff(grey, cv2.medianBlur(grey, 5))
    grain = max(float(standing_out.mean()), 1)
    _, marks = cv2.connectedComponents((standing_out > SCRATCH_RIM * grain).astype(np.uint8))
    scratches = np.isin(marks, np.unique(marks[standing_out > SCRATCH * grain])).astype(np.uint8)
    return np.asarray(cv2.inpaint(grey, cv2.dilate(scratches, np.ones((2, 2), np.uint8)), 2, cv2.INPAINT_TELEA)), grain


def _without_grain(tones: NDArray[np.float32], grain: float) -> NDArray[np.float32]:
    """Drops the weak waves of every tile, and averages the tiles where they overlap (Yu and Sapiro 2011)."""
    line = cv2.dct(np.eye(TILE_PX, dtype=np.float32), flags=cv2.DCT_ROWS)
    basis, padded = np.kron(line, line), np.pad(tones, TILE_PX, "reflect")
    tiles = np.lib.stride_tricks.sliding_window_view(padded, (TILE_PX, TILE_PX))[::TILE_STEP_PX, ::TILE_STEP_PX]
    waves = tiles.reshape(-1, TILE_PX**2) @ basis
    strong = np.abs(waves) > GRAIN_LIMIT * grain
    strong[:, 0] = True
    trust = 1 / strong.sum(axis=1, dtype=np.float32)  # a tile of few waves keeps little grain
    cleaned = (basis @ (waves * strong).T * trust).reshape(TILE_PX, TILE_PX, *tiles.shape[:2])
    total, weight = np.zeros_like(padded), np.zeros_like(padded)
    height, width = TILE_STEP_PX * np.array(tiles.shape[:2])
    for y, x in np.ndindex(TILE_PX, TILE_PX):
        covered = np.s_[y : y + height : TILE_STEP_PX, x : x + width : TILE_STEP_PX]
        total[covered] += cleaned[y, x]
        weight[covered] += trust.reshape(tiles.shape[:2])
    inside = np.s_[TILE_PX:-TILE_PX, TILE_PX:-TILE_PX]
    return np.asarray(total[inside] / weight[inside])
