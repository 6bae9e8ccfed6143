"""What is found in a photo's pixels, and what is stored of that."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from search.vision.features.codes import Codes
from search.vision.features.scenery import Scenery, find_scenery

SIFT_BITS = 256
PATCH_BITS = 512
FORMAT = 1
HEADER = struct.Struct("<H22s2f4H")  # format, model, extent, keypoints, rows, columns, vector length
_DAMAGED = "These features are damaged."


class Regions(NamedTuple):
    """Described regions, strongest first, in units of the photo's longer side. N may be 0."""

    frames: NDArray[np.float32]  # (N, 3): x, y and scale
    descriptors: NDArray[np.float32]  # (N, 128): unit RootSIFT
    # (N, 2, 2), of determinant 1: scale times this maps the unit circle to the region. None where all are circles.
    shapes: NDArray[np.float32] | None = None


Detector = Callable[[NDArray[np.uint8]], Regions]  # from (H, W, 3) RGB


@dataclass(frozen=True, kw_only=True, eq=False)
class Description:
    """Coordinates are in units of the photo's longer side. Without a model, there is no vector and no patch."""

    extent: tuple[float, float]  # width and height
    frames: NDArray[np.float32]  # (N, 3): x, y and scale of each SIFT feature
    sift: Codes  # (N, 4)
    model: str
    vector: NDArray[np.float32]  # (D,)
    grid: tuple[int, int]  # rows and columns
    patches: Codes  # (rows * columns, 8)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.frames, self.sift, self.vector, self.patches))

    @cached_property
    def scenery(self) -> Scenery:
        fractions = np.divide(self.frames[:, :2], self.extent, dtype=np.float32)
        return find_scenery(self.model, self.patches, self.grid, fractions)

    def patch_centres(self) -> NDArray[np.float32]:
        """(P, 2) of x and y."""
        rows, columns = np.indices(self.grid).reshape(2, -1)
        centres = (np.column_stack([columns, rows]) + 0.5) / self.grid[::-1] * self.extent
        return np.asarray(centres, np.float32)

    def patch_under(self, points: NDArray[np.float32]) -> NDArray[np.intp]:
        """The patch that holds each of (N, 2+) points."""
        rows, columns = self.grid
        column = np.minimum((points[:, 0] * (columns / self.extent[0])).astype(np.intp), columns - 1)
        row = np.minimum((points[:, 1] * (rows / self.extent[1])).astype(np.intp), rows - 1)
        index: NDArray[np.intp] = row * columns + column
        return index

    def to_bytes(self) -> bytes:
        header = HEADER.pack(FORMAT, self.model.encode(), *self.extent, len(self.sift), *self.grid, len(self.vector))
        parts = self.sift, self.patches, self.frames.astype("<f2"), self.vector.astype("<f2")
        body = b"".join([header, *(part.tobytes() for part in parts)])
        return body + xxh3_64_digest(body)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        """Raises ValueError if they are damaged. Those that version 0.1.0 stored end without a checksum."""
        if len(data) < HEADER.size:
            raise ValueError(_DAMAGED)
        version, model, width, height, keypoints, rows, columns, length = HEADER.unpack_from(data)
        if version != FORMAT:
            raise ValueError(f"These features are in format {version}; this version of visearch reads {FORMAT}.")
        layout = _layout(keypoints, rows * columns, length)
        end = HEADER.size + layout.itemsize
        if len(data) != end and bytes(data[end:]) != xxh3_64_digest(data[:end]):
            raise ValueError(_DAMAGED)
        fields = np.ndarray((), layout, bytearray(data), HEADER.size)
        return cls(
            sift=fields["sift"],
            patches=fields["patches"],
            frames=fields["frames"].astype(np.float32),
            vector=fields["vector"].astype(np.float32),
            extent=(width, height),
            model=model.rstrip(b"\0").decode(),
            grid=(rows, columns),
        )


@lru_cache(maxsize=64)
def _layout(keypoints: int, patches: int, length: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("sift", "<u8", (keypoints, SIFT_BITS // 64)),
            ("patches", "<u8", (patches, PATCH_BITS // 64)),
            ("frames", "<f2", (keypoints, 3)),
            ("vector", "<f2", (length,)),
        ]
    )
