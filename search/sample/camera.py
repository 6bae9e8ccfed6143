"""A pinhole camera in a square's own frame: x along the landmark's front, y into it, z up, in metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT = 640, 480


@dataclass(frozen=True, kw_only=True)
class Camera:
    centre: tuple[float, float, float]
    yaw_deg: float  # clockwise from the y axis
    pitch_deg: float  # upwards
    focal_px: float

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        """(3, 4), from homogeneous points to homogeneous pixels whose last coordinate is the depth."""
        yaw, pitch = np.radians([self.yaw_deg, self.pitch_deg])
        forward = np.array([np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), np.sin(pitch)])
        right = np.array([np.cos(yaw), -np.sin(yaw), 0])
        rotation = np.stack([right, np.cross(forward, right), forward])
        intrinsics = np.array([[self.focal_px, 0, WIDTH / 2], [0, self.focal_px, HEIGHT / 2], [0, 0, 1]])
        return np.asarray(intrinsics @ np.column_stack([rotation, -rotation @ self.centre]), np.float64)

    @property
    def horizon_px(self) -> float:
        return HEIGHT / 2 + self.focal_px * float(np.tan(np.radians(self.pitch_deg)))

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """(N, 3) points in front of the camera give (N, 2) pixels."""
        homogeneous = np.asarray(points) @ self.matrix[:, :3].T + self.matrix[:, 3]
        pixels: NDArray[np.float64] = homogeneous[:, :2] / homogeneous[:, 2:]
        return pixels

    def homography(self, plane: NDArray[np.float64]) -> NDArray[np.float64]:
        """To pixels from coordinates on a plane whose (3, 3) columns are its two axes and its origin."""
        return np.asarray(self.matrix @ np.vstack([plane, [0, 0, 1]]), np.float64)
