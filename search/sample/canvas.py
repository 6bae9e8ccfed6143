"""A surface to paint on, measured in metres from its top left corner."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Colour = NDArray[np.float64]  # RGB, 0 to 255
Pixels = NDArray[np.uint8]

PIXELS_PER_M = 24
SUBPIXEL_BITS = 4


def pick_colour(rng: np.random.Generator, palette: list[tuple[int, int, int]]) -> Colour:
    colour: Colour = rng.choice(palette) + rng.normal(0, 4, 3)
    return colour


def noise(rng: np.random.Generator, cells: tuple[int, int], size: tuple[int, int], octaves: int) -> NDArray[np.float32]:
    """Smooth noise about zero, coarsest at `cells` (across, down), as an image of `size` (width, height)."""
    field = np.zeros((2, 2), np.float32)
    for octave in range(octaves):
        across, down = (count * 2**octave + 1 for count in cells)
        detail = rng.standard_normal((down, across), np.float32) * np.float32(0.55**octave)
        field = np.asarray(cv2.resize(field, (across, down), interpolation=cv2.INTER_CUBIC) + detail, np.float32)
    return np.asarray(cv2.resize(field, size), np.float32)


def _lettering(words: str, face: str, weight: int) -> tuple[float, Callable[..., object]]:
    """The width of the words at size 1, and a function that writes them."""
    if hasattr(cv2, "FontFace"):
        font = cv2.FontFace(face)
        across = cv2.getTextSize((0, 0), words, (0, 0), font, 100, weight)[2] / 100
        return across, lambda image, at, colour, size: cv2.putText(image, words, at, colour, font, size, weight)
    # Older Macs get OpenCV 4, which has only stroked letters. They are size 30 at scale 1.
    strokes = cv2.FONT_HERSHEY_DUPLEX | (cv2.FONT_ITALIC if face == "italic" else 0)
    return cv2.getTextSize(words, strokes, 1, 1)[0][0] / 30, lambda image, at, colour, size: cv2.putText(
        image, words, at, strokes, size / 30, colour, 1 + size * weight // 6000, cv2.LINE_AA
    )


def fill_polygon(image: Pixels, points: ArrayLike, colour: ArrayLike) -> None:
    """Smooth-edged, from (N, 2) pixels."""
    fixed = (np.asarray(points) * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(image, [fixed], np.asarray(colour, float).tolist(), cv2.LINE_AA, SUBPIXEL_BITS)


def shade(image: Pixels, gain: NDArray[np.floating]) -> Pixels:
    """Multiply by a grey (h, w) gain between 0 and 2, stretched to fit."""
    grey = cv2.resize(np.clip(gain * 128, 0, 255).astype(np.uint8), image.shape[1::-1])
    return np.asarray(cv2.multiply(image, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), scale=1 / 128), np.uint8)


class Canvas:
    def __init__(self, rng: np.random.Generator, width: float, height: float, colour: Colour) -> None:
        self.rng, self.width, self.height = rng, width, height
        self.pixels: Pixels = np.empty((_px(height) + 1, _px(width) + 1, 3), np.uint8)
        self.box(0, 0, width + 1, height + 1, colour)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        corner = _px(x + width), _px(y + height)
        cv2.rectangle(self.pixels, (_px(x), _px(y)), corner, colour.tolist(), cv2.FILLED)

    def polygon(self, points: ArrayLike, colour: Colour) -> None:
        fill_polygon(self.pixels, np.asarray(points) * PIXELS_PER_M, colour)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        cv2.circle(self.pixels, (_px(x), _px(y)), _px(radius), colour.tolist(), cv2.FILLED, cv2.LINE_AA)

    def line(self, start: tuple[float, float], end: tuple[float, float], width: float, colour: Colour) -> None:
        first, last = ((_px(x), _px(y)) for x, y in (start, end))
        cv2.line(self.pixels, first, last, colour.tolist(), max(_px(width), 1), cv2.LINE_AA)

    def text(self, words: str, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        """Writes the words as large as fits the box. Lettering varies, or two buildings' signs would match."""
        words = self.rng.choice([words, words.upper()])
        across, write = _lettering(words, self.rng.choice(["sans", "italic"]), int(self.rng.integers(400, 900)))
        size = int(min(_px(width) * 0.9 / across, _px(height) * self.rng.uniform(0.7, 0.9)))
        origin = round(_px(x + width / 2) - across * size / 2), round(_px(y + height / 2) + size * 0.35)
        write(self.pixels, origin, colour.tolist(), size)

    def courses(self, length: float, height: float, variation: float) -> None:
        """Bricks, tiles or flagstones, each with its own tone."""
        rows, columns = (np.arange(count) for count in self.pixels.shape[:2])
        across, down = _px(length), _px(height)
        tones = self.rng.normal(1, variation, (len(rows) // down + 1, len(columns) // across + 2)).astype(np.float32)
        strips = np.repeat(tones, across, axis=1)
        strips[:, ::across] = 0.88
        strips[1::2] = np.roll(strips[1::2], across // 2, axis=1)
        gain = strips[rows // down, : len(columns)]
        gain[::down] = 0.86
        self.pixels = shade(self.pixels, gain)

    def weathered(self) -> Pixels:
        """The pixels with damp patches, rain streaks, and shadow at the top and the foot."""
        size = self.pixels.shape[1] // 4 + 1, self.pixels.shape[0] // 4 + 1
        down = np.linspace(0, self.height, size[1], dtype=np.float32)[:, None]
        gain = 1 + 0.035 * noise(self.rng, (3, 3), size, 4) + 0.02 * noise(self.rng, (size[0] // 3 + 1, 2), size, 1)
        return shade(self.pixels, gain - 0.2 * np.exp(-down / 0.35) - 0.2 * np.exp((down - self.height) / 0.9))


def _px(metres: float) -> int:
    return round(metres * PIXELS_PER_M)
