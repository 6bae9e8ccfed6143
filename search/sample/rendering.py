"""Photographs a square with a pinhole camera: sky, hills, paving, shadows, then each face through a depth buffer."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from search.sample.buildings import Face, Square
from search.sample.canvas import PIXELS_PER_M, Pixels, fill_polygon, noise, shade

WIDTH, HEIGHT = 640, 480
Triple = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Pinhole:
    """In a square's own frame: x along the landmark's front, y into it, z up, in metres."""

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


@dataclass(frozen=True, kw_only=True)
class Light:
    sun: Triple  # towards it
    direct: Triple  # RGB gains
    ambient: Triple
    zenith: Triple  # RGB colours
    horizon: Triple
    cloud_cover: float

    def gain(self, normal: NDArray[np.float64]) -> NDArray[np.float64]:
        facing = max(float(normal @ self.sun / np.linalg.norm(self.sun)), 0)
        return np.asarray(self.ambient + facing * np.array(self.direct), np.float64)


def photograph(rng: np.random.Generator, square: Square, camera: Pinhole, light: Light) -> Pixels:
    """(HEIGHT, WIDTH, 3) RGB."""
    image = _sky(rng, camera, light)
    _draw_ground(image, square, camera, light)
    nearness = np.zeros((HEIGHT, WIDTH), np.float32)
    facing = [face for face in square.faces if face.normal @ (camera.centre - face.outline[0]) > 0.5]
    # Far faces go first, so that a soft edge blends with what is really behind it.
    for face in sorted(facing, key=lambda face: -float(face.outline[:, 1].mean())):
        _draw_face(image, nearness, face, camera, light)
    across, down = np.meshgrid(np.linspace(-1, 1, 16), np.linspace(-1, 1, 12))
    return shade(image, 1.03 - 0.07 * (across**2 + down**2))


def _sky(rng: np.random.Generator, camera: Pinhole, light: Light) -> Pixels:
    size = WIDTH // 4, HEIGHT // 4
    lowness = np.clip(np.linspace(0, HEIGHT / camera.horizon_px, size[1]), 0, 1)[:, None, None] ** 1.6
    clear = light.zenith + lowness * np.subtract(light.horizon, light.zenith)
    cloud = np.clip(0.45 * noise(rng, (2, 5), size, 5) + light.cloud_cover - 0.3, 0, 0.9)[..., None]
    colours = clear + cloud * (np.add(light.horizon, 510) / 3 - clear)
    image = np.asarray(cv2.resize(colours.astype(np.uint8), (WIDTH, HEIGHT)), np.uint8)
    for height, haze in ((34, 0.65), (16, 0.35)):
        crest = camera.horizon_px - height * (1 + 0.25 * noise(rng, (3, 1), (65, 1), 3)[0])
        outline = [*zip(np.linspace(0, WIDTH, 65), crest, strict=True), (WIDTH, HEIGHT), (0, HEIGHT)]
        fill_polygon(image, outline, haze * np.array(light.horizon) + (1 - haze) * np.array([66, 104, 72]))
    return image


def _draw_ground(image: Pixels, square: Square, camera: Pinhole, light: Light) -> None:
    top = int(camera.horizon_px) + 6
    size = WIDTH, HEIGHT - top
    to_pixels = _shift(0, top) @ camera.homography(np.diag([1 / PIXELS_PER_M, 1 / PIXELS_PER_M, 0]))
    stones = cv2.warpPerspective(square.paving, to_pixels, size, borderMode=cv2.BORDER_WRAP)
    # Distant stones are smaller than a pixel, and would shimmer.
    detail = np.clip(np.arange(size[1], dtype=np.float32) / 45 - 0.3, 0, 1)[:, None, None]
    plain = square.paving[::16, ::16].mean(axis=(0, 1), dtype=np.float32)
    shadow = np.zeros(size[::-1], np.uint8)
    for face in square.faces:
        cast = face.outline - face.outline[:, 2:] * np.array(light.sun) / light.sun[2]
        fill_polygon(shadow, camera.project(cast) - (0, top), 255)
    sunlit = 1 - cv2.blur(shadow, (7, 3))[..., None].astype(np.float32) / 255
    ambient = np.array(light.ambient, np.float32)
    gain = ambient + sunlit * (light.gain(np.array([0.0, 0.0, 1.0])).astype(np.float32) - ambient)
    image[top:] = cv2.convertScaleAbs((plain + detail * (stones - plain)) * gain)


def _draw_face(image: Pixels, nearness: NDArray[np.float32], face: Face, camera: Pinhole, light: Light) -> None:
    outline = camera.project(face.outline)
    left, top = np.maximum(outline.min(axis=0).astype(int) - 1, 0)
    right, bottom = np.minimum(outline.max(axis=0).astype(int) + 2, (WIDTH, HEIGHT))
    if left >= right or top >= bottom:
        return
    window = np.s_[top:bottom, left:right]
    to_pixels = _shift(left, top) @ camera.homography(face.plane)
    # Blurring away detail finer than a pixel stops brickwork from aliasing.
    shrink = np.array(face.texture.shape[1::-1]) / np.maximum(np.ptp(outline, axis=0), 1)
    texture = cv2.blur(face.texture, [int(np.clip(round(factor), 1, 7)) for factor in shrink])
    from_texture = to_pixels / (texture.shape[1], texture.shape[0], 1)
    warped = cv2.warpPerspective(texture, from_texture, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE)
    cover = np.zeros(warped.shape[:2], np.uint8)
    fill_polygon(cover, outline - (left, top), 255)
    # Across a plane, the inverse of depth is linear in the pixel's coordinates.
    a, b, c = np.linalg.inv(to_pixels)[2].astype(np.float32)
    near = a * np.arange(right - left, dtype=np.float32) + (b * np.arange(bottom - top, dtype=np.float32) + c)[:, None]
    weight = (cover * (near > nearness[window] * np.float32(0.998))) / np.float32(255)
    np.copyto(nearness[window], near, where=weight > 0.9)
    lit = cv2.transform(warped, np.diag(light.gain(face.normal)))
    image[window] = cv2.blendLinear(lit, image[window], weight, 1 - weight)


def _shift(left: int, top: int) -> NDArray[np.float64]:
    return np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]], np.float64)
