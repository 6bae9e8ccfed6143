"""What is found in a photo's pixels, and what is stored of that."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from search.vision.features.codes import Codes
from search.vision.features.scenery import Chances, Scenery, chances_of_scenery, find_scenery, has_weight
from search.vision.kernels import kernel

SIFT_BITS = 256
PATCH_BITS = 512
WHOLE_FORMAT, FORMAT = 1, 2  # the first held every feature, scenery or not
HEADER = struct.Struct("<H22s2f4H")  # format, model, extent, keypoints, rows, columns, vector length
FEW_KEYPOINTS = 64  # a photo with fewer on scenery keeps all, or its copies would have little to match
_DAMAGED = "These features are damaged."
_PLACE_STEPS = 4095  # along the longer side: x and y take 12 bits each
_SCALES = np.exp2(-np.arange(256, dtype=np.float32) / 21)  # and the scale 8, in steps of 3%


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
    patches: Codes  # (rows * columns, 8). Once stored, those that are no scenery are blank
    stored_chances: Chances | None = None  # which blank patches can no longer give

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.frames, self.sift, self.vector, self.patches))

    @cached_property
    def chances(self) -> Chances:
        if self.model and self.stored_chances is not None:
            return self.stored_chances
        return chances_of_scenery(self.model, self.patches, self.grid)

    @cached_property
    def scenery(self) -> Scenery:
        fractions = np.divide(self.frames[:, :2], self.extent, dtype=np.float32)
        return find_scenery(self.chances, fractions)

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
        """Only the scenery, since nothing else is matched."""
        ids = self.scenery.keypoint_ids
        kept = ids if len(ids) >= FEW_KEYPOINTS else slice(None)
        sift, frames, patches = self.sift[kept], _pack(self.frames[kept]), self.patches[has_weight(self.chances)]
        header = HEADER.pack(FORMAT, self.model.encode(), *self.extent, len(sift), *self.grid, len(self.vector))
        parts = self.chances, sift, patches, frames, self.vector.astype("<f2")
        body = b"".join([header, *(part.tobytes() for part in parts)])
        return body + xxh3_64_digest(body)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        """Raises ValueError if they are damaged. Those that version 0.1.0 stored end without a checksum."""
        if len(data) < HEADER.size:
            raise ValueError(_DAMAGED)
        version, model, width, height, keypoints, rows, columns, length = HEADER.unpack_from(data)
        if version not in (WHOLE_FORMAT, FORMAT):
            raise ValueError(f"These features are in format {version}; this version of visearch reads {FORMAT}.")
        reader, whole = _Reader(data), version == WHOLE_FORMAT
        chances = None if whole else reader.take("u1", rows, columns).copy()
        sift = reader.take("<u8", keypoints, SIFT_BITS // 64).copy()
        held = slice(None) if chances is None else np.flatnonzero(has_weight(chances))
        codes = reader.take("<u8", rows * columns if isinstance(held, slice) else len(held), PATCH_BITS // 64)
        frames = reader.take("<f2", keypoints, 3) if whole else _unpack(reader.take("<u4", keypoints).copy())
        vector = reader.take("<f2", length)
        reader.finish(may_lack_checksum=whole)
        patches = np.zeros((rows * columns, PATCH_BITS // 64), np.uint64)
        patches[held] = codes
        return cls(
            sift=sift,
            patches=patches,
            stored_chances=chances,
            frames=frames.astype(np.float32, copy=False),
            vector=vector.astype(np.float32),
            extent=(width, height),
            model=model.rstrip(b"\0").decode(),
            grid=(rows, columns),
        )


class _Reader:
    """The arrays that follow the header, one after another."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._data, self._at = memoryview(data), HEADER.size

    def take(self, dtype: str, *shape: int) -> NDArray[Any]:
        try:
            array: NDArray[Any] = np.ndarray(shape, dtype, self._data, self._at)
        except (TypeError, ValueError):  # too few bytes are left
            raise ValueError(_DAMAGED) from None
        self._at += array.nbytes
        return array

    def finish(self, *, may_lack_checksum: bool) -> None:
        body, checksum = self._data[: self._at], bytes(self._data[self._at :])
        if (checksum or not may_lack_checksum) and checksum != xxh3_64_digest(body):
            raise ValueError(_DAMAGED)


def _pack(frames: NDArray[np.float32]) -> NDArray[np.uint32]:
    """(N, 3) give (N,)."""
    x, y = (frames[:, :2].clip(0, 1) * _PLACE_STEPS).round().astype("<u4").T
    scale = (np.log(frames[:, 2].clip(_SCALES[-1], 1)) / np.log(_SCALES[1])).round().astype("<u4")
    return np.asarray(x | y << 12 | scale << 24, "<u4")


@kernel
def _unpack(packed: NDArray[np.uint32]) -> NDArray[np.float32]:
    frames = np.empty((len(packed), 3), np.float32)
    for n, bits in enumerate(packed):
        frames[n, 0], frames[n, 1] = (bits & 0xFFF) / _PLACE_STEPS, (bits >> 12 & 0xFFF) / _PLACE_STEPS
        frames[n, 2] = _SCALES[bits >> 24]
    return frames
