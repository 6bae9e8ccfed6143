"""What the edge and medial detectors share: the gradient that they start from, and sets to merge regions in."""

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel

FAINTEST_STRONG = 5.0  # grey levels a pixel: keeps the noise of a blank photo from passing for boundaries


def gradient(grey: NDArray[np.uint8], blur_px: float) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Along x and along y, in grey levels a pixel."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), blur_px)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, x, y, scale=1 / 8) for x, y in ((1, 0), (0, 1)))
    return np.asarray(dx, np.float32), np.asarray(dy, np.float32)


def strong(magnitudes: NDArray[np.float32]) -> float:
    """What counts as a strong boundary in this photo, so that its exposure does not matter."""
    return max(float(np.quantile(magnitudes[::3, ::3], 0.99)), FAINTEST_STRONG)


@kernel
def root(parents: NDArray[np.intp], member: int) -> int:
    """The member that stands for the set, which is its own parent. Shortens the way there for the next call."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
