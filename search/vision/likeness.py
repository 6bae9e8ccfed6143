"""Whether two files hold the same picture, though saved at another quality or size, or turned.

Perceptual hashes give the next frame of a burst the same hash, so this compares tiny grey sketches cell by cell.
Saving again changes every cell a little; a step by the photographer or a passer-by changes some cells a lot.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

SIDE = 32
NOISE = 3.0  # grey levels by which saving again may change a cell
EDGE_SHARE = 0.05  # of the contrast around a cell, allowed on top, since resizing moves edges by part of a pixel
TONE_SLACK = 1.5  # grey levels by which each of a copy's `tones` may differ


def sketch_of(pixels: NDArray[np.uint8]) -> bytes:
    """SIDE by SIDE grey levels, from (H, W, 3) RGB."""
    return Image.fromarray(pixels).convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()


def tones(sketch: bytes) -> dict[str, float]:
    """Three numbers that a copy shares however it is turned, for a database index to find it by."""
    cells = _cells(sketch)[0]
    middle = cells[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]
    return {"brightness": float(cells.mean()), "contrast": float(cells.std()), "middle": float(middle.mean())}


def differences(sketch: bytes, others: list[bytes]) -> NDArray[np.float32]:
    """(N,) for N others, which may be none. Up to 1 is the same picture."""
    cells, stack = _cells(sketch)[0], _cells(b"".join(others))
    around = sliding_window_view(np.pad(cells, 1, "edge"), (3, 3))
    noise = np.clip(cells.std() / 4, 1, NOISE)  # dim pictures all lie within a few levels of one another
    allowed = noise + EDGE_SHARE * np.ptp(around, axis=(2, 3))
    # An editor that drops the EXIF orientation leaves the picture turned or mirrored.
    turned = (np.rot90(side, quarters, (1, 2)) for side in (stack, stack[:, ::-1]) for quarters in range(4))
    return np.asarray(np.min([(abs(each - cells) / allowed).max(axis=(1, 2)) for each in turned], axis=0), np.float32)


def _cells(sketches: bytes) -> NDArray[np.float32]:
    return np.frombuffer(sketches, np.uint8).reshape(-1, SIDE, SIDE).astype(np.float32)
