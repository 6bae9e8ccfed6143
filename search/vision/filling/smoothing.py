"""Averaging and interpolating pictures of which only some pixels are known."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

RELAXATIONS = 8  # at each level of the pyramid
TINY = 1e-6


def as_weights(mask: Mask) -> Floats:
    return mask[..., None].astype(np.float32)


def blur(values: Floats, sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma_px), np.float32).reshape(values.shape)


def local_mean(values: Floats, weights: Floats, sigma_px: float) -> Floats:
    """The blurred mean of (H, W, C) values under (H, W, 1) weights. It is 0 far from any weight."""
    return blur(values * weights, sigma_px) / (blur(weights, sigma_px) + np.float32(TINY))


def membrane(values: Floats, weights: Floats) -> Floats:
    """(H, W, C) values, kept where the (H, W, 1) weights are 1 and harmonic where they are 0.

    Laplace's equation is relaxed from coarse to fine, in time linear in the pixels. With no weight it gives 0.
    """
    height, width = values.shape[:2]
    held = values * weights
    if max(height, width) <= 2:
        return np.full_like(values, held.sum(axis=(0, 1)) / (weights.sum() + np.float32(TINY)))
    half = (width + 1) // 2, (height + 1) // 2
    shares = _resize(weights, half, cv2.INTER_AREA)
    coarse = membrane(_resize(held, half, cv2.INTER_AREA) / (shares + np.float32(TINY)), np.minimum(2 * shares, 1))
    free = np.repeat(1 - weights, values.shape[2], axis=2)
    result = held + free * _resize(coarse, (width, height), cv2.INTER_LINEAR)
    for _ in range(RELAXATIONS):
        result = held + free * cv2.blur(result, (3, 3), borderType=cv2.BORDER_REPLICATE).reshape(values.shape)
    return np.asarray(result, np.float32)


def _resize(values: Floats, size: tuple[int, int], interpolation: int) -> Floats:
    return np.asarray(cv2.resize(values, size, interpolation=interpolation), np.float32).reshape(size[1], size[0], -1)
