"""Places on the Earth and regions of a photo."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_M = 6_371_008.8


class Position(NamedTuple):
    latitude: float
    longitude: float


class Box(NamedTuple):
    """A region in pixels of the upright, full-size photo."""

    x1: float
    y1: float
    x2: float
    y2: float


class Area(NamedTuple):
    """A circle on the Earth."""

    centre: Position
    radius_m: float


def wrap_longitude(longitude: float) -> float:
    """A map that has been dragged round the world reports -182.8 for 177.2."""
    return longitude if -180 <= longitude <= 180 else (longitude + 180) % 360 - 180


def to_unit_vectors(positions: ArrayLike) -> NDArray[np.float64]:
    """(..., 2) degrees of latitude and longitude give (..., 3). NaN stays NaN."""
    radians = np.radians(np.asarray(positions, dtype=np.float64))
    latitude, longitude = radians[..., 0], radians[..., 1]
    level = np.cos(latitude)
    return np.stack([level * np.cos(longitude), level * np.sin(longitude), np.sin(latitude)], axis=-1)


def distance_m(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """Great-circle distances between (..., 2) positions, broadcast together. NaN stays NaN."""
    chord = np.linalg.norm(to_unit_vectors(a) - to_unit_vectors(b), axis=-1)
    metres: NDArray[np.float64] = 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chord / 2, 1))
    return metres


def inside(area: Area, positions: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which of the (N, 2) positions, NaN for none, lie in it. Most are ruled out by their latitude, which is quick."""
    band = np.degrees(1.01 * area.radius_m / EARTH_RADIUS_M)
    found = np.abs(positions[:, 0] - area.centre.latitude) <= band
    found[found] = distance_m(area.centre, positions[found]) <= area.radius_m
    return np.asarray(found)


def mean_position(positions: ArrayLike, weights: ArrayLike | None = None) -> Position:
    """The centre of (N, 2) positions on the sphere, so it is right across longitude 180. N is at least 1."""
    shares = None if weights is None else np.asarray(weights, float)
    return to_position(np.average(to_unit_vectors(positions), axis=0, weights=shares))


def to_position(vector: NDArray[np.float64]) -> Position:
    """Where a (3,) vector from the Earth's centre, of any length, meets the surface."""
    x, y, z = vector
    return Position(float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x))))


def most_central(positions: ArrayLike) -> int:
    """Which of (N, 2) positions is nearest their median, which a stray one does not move. N is at least 1."""
    points = to_unit_vectors(positions)
    return int(np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin())
