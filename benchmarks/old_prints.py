"""Makes a photo look like a scan of an old print, the same way for the same seed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

INK, PAPER = np.array([52, 32, 18]), np.array([240, 226, 196])


@dataclass(frozen=True, kw_only=True)
class Wear:
    contrast: float  # the share of the tones that is left
    stains: float  # how unevenly it has faded, as a share of the contrast
    blur_px: float
    grain: float  # standard deviation, where white is 1
    scratches: int
    mount: float  # its margin, in longer sides of the picture
    side_px: int = 640  # a smaller picture is enlarged to this first, so that every print suffers alike


SEPIA = Wear(contrast=0.8, stains=0.1, blur_px=0.8, grain=0.025, scratches=4, mount=0.05)
BADLY_FADED = Wear(contrast=0.3, stains=0.3, blur_px=1.2, grain=0.03, scratches=14, mount=0.14)


def aged(pixels: NDArray[np.uint8], wear: Wear, rng: np.random.Generator) -> NDArray[np.uint8]:
    """(H, W, 3) RGB in, and a larger picture out: toned, worn, mounted and captioned."""
    zoom = max(1, wear.side_px / max(pixels.shape[:2]))
    pixels = np.asarray(cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
    height, width = pixels.shape[:2]
    # Early plates saw blue and hardly any red, which leaves skies blank and brickwork dark.
    dark = 1 - cv2.GaussianBlur(pixels @ np.array([0.1, 0.4, 0.5]) / 255, (0, 0), wear.blur_px)
    stains = cv2.resize(rng.normal(size=(4, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    dark = dark * wear.contrast * np.clip(1 + wear.stains * stains, 0.2, None) + rng.normal(0, wear.grain, dark.shape)
    for _ in range(wear.scratches):
        start = rng.uniform(0, (width, height))
        bends = start + np.cumsum(rng.normal(rng.normal(0, 0.05, 2), 0.01, (6, 2)) * max(width, height), axis=0)
        cv2.polylines(dark, [bends.astype(np.int32)], False, float(rng.choice([-0.1, 0.7])))
    picture = np.clip(PAPER + dark[..., None] * (INK - PAPER), 0, 255).astype(np.uint8)
    return _mounted(picture, round(wear.mount * max(width, height)), rng)


def _mounted(picture: NDArray[np.uint8], margin: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    height, width = picture.shape[:2]
    tone = rng.choice([0.25, 0.75, 1.03])  # black album leaf, grey card or white card
    card = np.clip(PAPER * tone + rng.normal(0, 3, (height + 3 * margin, width + 2 * margin, 1)), 0, 255)
    card = card.astype(np.uint8)
    card[margin : margin + height, margin : margin + width] = picture
    ink = (PAPER if tone < 0.5 else INK).tolist()
    where, font = (margin, height + round(2.2 * margin)), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX
    cv2.putText(card, f"No. {rng.integers(100, 9999)}", where, font, margin / 70, ink, 1, cv2.LINE_AA)
    size = card.shape[1], card.shape[0]
    askew = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.uniform(-1.5, 1.5), 1)
    return np.asarray(cv2.warpAffine(card, askew, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)
