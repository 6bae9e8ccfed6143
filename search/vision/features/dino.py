"""DINOv2 (Oquab et al. 2023) on ONNX Runtime: one vector for the photo and one for each patch."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.stages import encode, load_stages

PATCH_PX = 14
POSITIONS_SIDE = 37  # of the grid that the model was trained on
MEAN = np.array([123.675, 116.28, 103.53], np.float32)
DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)


class Dino:
    def __init__(self, name: str, graph: Path | bytes, *, threads: int) -> None:
        self.name, self._in_halves = name, threads > 1
        with ZipFile(BytesIO(graph) if isinstance(graph, bytes) else graph) as archive:
            self._embed, *self._layers = load_stages(map(archive.read, archive.namelist()), threads=threads)

    def __call__(self, pixels: NDArray[np.uint8], patches: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """(H, W, 3) RGB gives unit vectors (D,) and (rows, columns, D), with about `patches` cells in all."""
        height, width = pixels.shape[:2]
        rows = min(patches, max(1, round((patches * height / width) ** 0.5)))
        columns = max(1, round(patches / rows))
        method = cv2.INTER_AREA if width > columns * PATCH_PX else cv2.INTER_CUBIC
        resized = cv2.resize(pixels, (columns * PATCH_PX, rows * PATCH_PX), interpolation=method)
        cut = resized.reshape(rows, PATCH_PX, columns, PATCH_PX, 3).swapaxes(1, 2).reshape(1, rows * columns, -1)
        inputs = {
            "patches": (cut - np.tile(MEAN, PATCH_PX**2)) / np.tile(DEVIATION, PATCH_PX**2),
            "rows": _cubic_weights(rows),
            "columns": _cubic_weights(columns),
        }
        tokens = encode(self._layers, self._embed.run(None, inputs), in_halves=self._in_halves)
        tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
        return tokens[0], tokens[1:].reshape(rows, columns, -1)


def _cubic_weights(count: int) -> NDArray[np.float32]:
    identity = np.eye(POSITIONS_SIDE, dtype=np.float32)
    return np.asarray(cv2.resize(identity, (POSITIONS_SIDE, count), interpolation=cv2.INTER_CUBIC))
