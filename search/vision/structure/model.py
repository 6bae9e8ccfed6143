"""A scene's points and the cameras that saw them, and how such a model is set on the ground.

It is stood upright by how its cameras were held, and then placed by their geotags. Geotags cannot do both: along a
street they lie on a line, about which the model would be free to roll.
"""

from dataclasses import dataclass, replace
from io import BytesIO
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MIN_CAMERAS = 3
_PLY_VERTEX = np.dtype([("position", "<f4", 3), ("colour", "u1", 3)])

# How far from level these usually are, in radians: a photo's horizon, its line of sight, and the ground.
ROLL, PITCH, SLOPE = np.radians([3, 20, 6])
MIN_GEOTAGS = 3
GPS_ERROR_M = 4.0  # along each axis; the least that is assumed, however well the geotags fit
WRONG_GEOTAG_M = 25.0
MAX_HEADING_ERROR_DEG = 15.0


@dataclass(frozen=True, kw_only=True, eq=False)
class SceneModel:
    """C cameras and P points, those seen by most cameras first."""

    photo_ids: NDArray[np.int64]  # (C,)
    centres: Floats  # (C, 3)
    axes: Floats  # (C, 3, 3): rows that point to the right of the photo, down it and into it
    focals: Floats  # (C,), in units of the photo's longer side
    extents: Floats  # (C, 2): width and height, in the same units
    points: Floats  # (P, 3)
    colours: NDArray[np.uint8]  # (P, 3)
    codes: NDArray[np.uint64]  # (P, 4): how each point looks, as a SIFT code

    def moved(self, rotation: Floats, *, scale: float = 1, shift: Floats | float = 0) -> Self:
        """Turned by a (3, 3) rotation, then scaled, then shifted."""
        return replace(
            self,
            centres=scale * self.centres @ rotation.T + shift,
            axes=self.axes @ rotation.T,
            points=scale * self.points @ rotation.T + shift,
        )

    def to_bytes(self) -> bytes:
        file = BytesIO()
        np.savez(file, allow_pickle=False, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        with np.load(BytesIO(data)) as arrays:
            return cls(**arrays)

    def to_ply(self, comment: str) -> bytes:
        vertices = np.empty(len(self.points), _PLY_VERTEX)
        vertices["position"], vertices["colour"] = self.points, self.colours
        header = [
            *("ply", "format binary_little_endian 1.0", f"comment {comment}", f"element vertex {len(vertices)}"),
            *(f"property float {axis}" for axis in "xyz"),
            *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
            "end_header\n",
        ]
        return "\n".join(header).encode() + vertices.tobytes()


def heading_deg(axes: Floats) -> float:
    """Clockwise from the y axis, for one camera of a model whose z axis is up."""
    return float(np.degrees(np.arctan2(axes[2, 0], axes[2, 1])) % 360)


def field_of_view_deg(axes: Floats, focal: float, extent: Floats) -> float:
    """The angle from left to right in the scene, which is top to bottom in a photo that lies on its side."""
    across = extent[int(abs(axes[0, 2]) > abs(axes[1, 2]))]
    return float(2 * np.degrees(np.arctan(across / 2 / focal)))


@dataclass(frozen=True, kw_only=True, eq=False)
class GroundFit:
    """Errors are standard deviations."""

    rotation: Floats  # (3, 3), about the vertical
    scale: float
    shift: Floats  # (3,)
    geotags: int  # distinct ones that agree
    middle: Floats  # (2,), of those geotags
    error_m: float  # of one geotag
    heading_error_deg: float  # in radians, also the relative error of the scale

    def error_at_m(self, point: Floats) -> float:
        """How far out a point may be. Geotags made on one walk err together, so more of them do not lessen it."""
        lever_m = np.linalg.norm(point[:2] - self.middle)
        return float(np.hypot(self.error_m, lever_m * np.radians(self.heading_error_deg)))


def levelled(model: SceneModel) -> SceneModel:
    """The model moved to have z up, y where the first camera looks, and the cameras' middle as the origin."""
    up = _up(model)
    right = np.cross(model.axes[0, 2], up)
    right /= np.linalg.norm(right)
    rotation = np.stack([right, np.cross(up, right), up])
    return model.moved(rotation, shift=-rotation @ model.centres.mean(axis=0))


def _up(model: SceneModel) -> Floats:
    """The direction most nearly square to all that is usually level, discounting whatever is far from it."""
    offsets = model.centres - model.centres.mean(axis=0)
    offsets /= np.sqrt((offsets**2).sum(axis=1).mean())
    level = np.concatenate([model.axes[:, 0] / ROLL, model.axes[:, 2] / PITCH, offsets / SLOPE])
    roughly = -model.axes[:, 1].sum(axis=0)
    up: Floats = roughly / np.linalg.norm(roughly)
    for _ in range(10):
        weights = 1 / (1 + (level @ up / 2) ** 2) ** 2
        up = np.linalg.eigh(level.T * weights @ level)[1][:, 0]
    return up if up @ roughly > 0 else -up


def fit_to_ground(centres: Floats, geotags: Floats) -> GroundFit | None:
    """From a levelled model's (C, 3) centres to their (C, 2) geotags, in metres east and north.

    None if the geotags are too few, too close together or too much at odds to tell which way the model faces.
    """
    # As complex numbers, a turn and a change of scale are one factor. A geotag that photos share counts once.
    tags, which = np.unique(np.asarray(geotags @ [1, 1j], np.complex128), return_inverse=True)
    if len(tags) < MIN_GEOTAGS:
        return None
    spots = np.array([centres[which == number, :2].mean(axis=0) for number in range(len(tags))]) @ [1, 1j]
    agreed = _consensus(spots, tags)
    if agreed.sum() < max(MIN_GEOTAGS, len(tags) / 2):
        return None
    spots, tags = spots[agreed], tags[agreed]
    factor, shift = np.polyfit(spots, tags, 1)
    misfit_m = np.linalg.norm(factor * spots + shift - tags) / np.sqrt(2 * len(tags) - 4)
    error_m = max(float(misfit_m), GPS_ERROR_M)
    heading_error_deg = float(np.degrees(np.arctan2(error_m, abs(factor) * np.linalg.norm(spots - spots.mean()))))
    if heading_error_deg > MAX_HEADING_ERROR_DEG:
        return None
    turn = factor / abs(factor)
    return GroundFit(
        rotation=np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]]),
        scale=float(abs(factor)),
        shift=np.array([shift.real, shift.imag, 0]),
        geotags=len(tags),
        middle=np.array([tags.mean().real, tags.mean().imag]),
        error_m=error_m,
        heading_error_deg=heading_error_deg,
    )


def _consensus(spots: NDArray[np.complex128], tags: NDArray[np.complex128]) -> NDArray[np.bool_]:
    """The geotags that agree with the best of the fits through two of them."""
    a, b = np.nonzero(np.triu(spots[:, None] != spots))
    factors = (tags[a] - tags[b]) / (spots[a] - spots[b])
    misses = np.abs(factors[:, None] * (spots - spots[a, None]) + tags[a, None] - tags)
    agreed: NDArray[np.bool_] = misses[(np.minimum(misses, WRONG_GEOTAG_M) ** 2).sum(axis=1).argmin()] < WRONG_GEOTAG_M
    return agreed
