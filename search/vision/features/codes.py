"""Binary codes: the signs of a fixed projection, so that a photo's codes depend on that photo alone."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint64]  # (N, W): W words of 64 bits, where W is 4 or 8 for the features
SHIPPED = Path(__file__).with_name("projections")


def pack_signs(values: NDArray[np.float32]) -> Codes:
    """(N, 64 W) numbers give (N, W) words."""
    return np.packbits(values > 0, axis=1).reshape(-1).view(np.uint64).reshape(len(values), values.shape[1] // 64)


def unpack_signs(codes: Codes) -> NDArray[np.float32]:
    """(N, W) words give (N, 64 W) of +1 and -1."""
    bits = np.unpackbits(np.ascontiguousarray(codes).view(np.uint8), axis=1)
    signs: NDArray[np.float32] = bits.astype(np.float32) * np.float32(2) - np.float32(1)
    return signs


def by_byte(direction: NDArray[np.float32]) -> NDArray[np.float32]:
    """(bytes, 256): what each value of each byte of a code adds to the product of its signs with the direction."""
    signs = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1
    return np.asarray(direction.reshape(-1, 8) @ signs.T, np.float32)


@cache
def rotation(dimensions: int, bits: int) -> NDArray[np.float32]:
    """(dimensions, bits) of seeded orthogonal blocks."""
    generator = np.random.RandomState(0)  # unlike default_rng, its stream is frozen for all NumPy versions
    blocks = []
    for _ in range(-(-bits // dimensions)):
        orthogonal, triangle = np.linalg.qr(generator.normal(size=(dimensions, dimensions)))
        blocks.append(orthogonal * np.sign(np.diag(triangle)))
    return np.hstack(blocks)[:, :bits].astype(np.float32)


@dataclass(frozen=True)
class Projection:
    mean: NDArray[np.float32]  # (D,)
    matrix: NDArray[np.float32]  # (D, bits)

    def encode(self, descriptors: NDArray[np.float32]) -> Codes:
        return pack_signs((descriptors - self.mean) @ self.matrix)


@cache
def shipped_projection(name: str, bits: int) -> Projection:
    """Stored codes are only comparable while these files stay as they are."""
    with np.load(SHIPPED / f"{name}.npz") as stored:
        mean, basis = stored["mean"].astype(np.float32), stored["basis"].astype(np.float32)
    return Projection(mean, basis @ rotation(basis.shape[1], bits))
