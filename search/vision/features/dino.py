"""DINOv2 (Oquab et al. 2023) on ONNX Runtime: one vector for the photo and one for each patch."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

PATCH_PX = 14
POSITIONS_SIDE = 37  # of the grid that the model was trained on
MEAN = np.array([123.675, 116.28, 103.53], np.float32)
DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)


class Dino:
    def __init__(self, name: str, graph: Path | bytes, *, threads: int) -> None:
        self.name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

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
        tokens = self._session.run(None, inputs)[0][0]
        tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
        return tokens[0], tokens[1:].reshape(rows, columns, -1)


def _cubic_weights(count: int) -> NDArray[np.float32]:
    identity = np.eye(POSITIONS_SIDE, dtype=np.float32)
    return np.asarray(cv2.resize(identity, (POSITIONS_SIDE, count), interpolation=cv2.INTER_CUBIC))
