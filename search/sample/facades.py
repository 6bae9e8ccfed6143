"""Paints walls. Every building draws its own style and ornament, so that no two can be mistaken for each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.sample.canvas import Canvas, Colour, Pixels, pick_colour

PLASTER = [(226, 190, 128), (205, 128, 104), (170, 196, 190), (232, 214, 184), (150, 172, 200), (222, 166, 150)]
PAINT = [(32, 84, 78), (132, 38, 44), (34, 62, 112), (58, 50, 62), (158, 92, 36), (70, 104, 58)]
GLAZE = [(236, 224, 196), (224, 170, 62), (190, 72, 54), (44, 122, 138), (30, 48, 86), (244, 240, 228)]
CREAM = np.array([242.0, 234.0, 214.0])
GLASS = np.array([40.0, 54.0, 72.0])
STOREY_M = 3.4


@dataclass(frozen=True, kw_only=True)
class Style:
    wall: Colour
    paint: Colour
    trim: Colour
    frame: Colour
    pediment: NDArray[np.float64]  # (N, 2) outline, in metres from the middle of a window's top
    bay_m: float
    window_m: tuple[float, float]
    panes: tuple[int, int]
    arched: bool
    shutters: bool
    stone_m: tuple[float, float]


def draw_style(rng: np.random.Generator, wall: Colour) -> Style:
    course = rng.uniform(0.2, 0.45)
    half = np.column_stack([np.sort(rng.uniform(0.1, 0.95, 3)), -rng.uniform(0.15, 0.65, 3)])
    half = np.vstack([half, (half[-1, 0], -0.1)])
    return Style(
        wall=wall,
        paint=pick_colour(rng, PAINT),
        trim=CREAM * rng.uniform(0.88, 1.02),
        frame=pick_colour(rng, PAINT + GLAZE),
        pediment=np.vstack([half, half[::-1] * (-1, 1)]),
        bay_m=rng.uniform(2.3, 3.2),
        window_m=(rng.uniform(0.9, 1.4), rng.uniform(1.4, 2.0)),
        panes=(int(rng.integers(1, 4)), int(rng.integers(2, 5))),
        arched=rng.random() < 0.5,
        shutters=rng.random() < 0.4,
        stone_m=(course * rng.uniform(1.8, 2.8), course),
    )


def paint_wall(
    rng: np.random.Generator, style: Style, width: float, height: float, *, gable: float = 0, sign: str = ""
) -> Pixels:
    """`gable` is the part of the height above the eaves. A wall with a sign is a front, and gets a door."""
    canvas = _masonry(rng, style, width, height)
    bays = max(round(width / style.bay_m), 1)
    storeys = max(int((height - gable - 1.2) / STOREY_M), 1)
    storey = (height - gable - 1.2) / storeys
    door = rng.integers(bays) if sign else None
    for level in range(storeys):
        top = height - (level + 1) * storey
        _ledge(canvas, top, style.trim)
        for bay in range(bays):
            x = (bay + 0.5) * width / bays
            if level == 0 and bay == door:
                _door(canvas, style, x)
            elif rng.random() < 0.2:
                _mosaic(canvas, x - 0.85, top + 0.75, 1.7, 2.0, style.trim)
            else:
                _window(canvas, style, x, top + 0.95)
    if rng.random() < 0.65:
        _mosaic(canvas, 0, gable + rng.uniform(0.15, 0.4), width, rng.uniform(0.55, 0.9), style.frame)
    size = min(gable * 0.3, width / 6) * rng.uniform(0.6, 1)
    if gable and style.arched:
        _rose(canvas, width / 2, gable * 0.62, size, style.frame)
    elif gable:
        _mosaic(canvas, width / 2 - size, gable * 0.68 - size / 2, 2 * size, 1.4 * size, style.frame)
    if sign:
        length = min(width - 0.8, 0.8 * len(sign))
        board = (width - length) * rng.uniform(0.2, 0.8), height - storey - 0.6, length, 1.15
        canvas.box(board[0] - 0.08, board[1] - 0.08, length + 0.16, 1.4, style.wall * 0.4)
        ground, ink = rng.permutation([style.paint, CREAM])
        canvas.box(*board, ground)
        canvas.text(sign, *board, ink)
    return canvas.weathered()


def paint_tower(rng: np.random.Generator, style: Style, width: float, height: float, *, clock: bool) -> Pixels:
    canvas = _masonry(rng, style, width, height)
    _mosaic(canvas, 0, 0.25, width, 0.8, style.trim)
    radius = min(width * 0.33, 1.7)
    (_clock if clock else _rose)(canvas, width / 2, 1.6 + radius, radius, style.trim)
    for top in np.arange(2.2 + 2 * radius, height - 3, STOREY_M):
        _ledge(canvas, top, style.trim)
        _window(canvas, style, width / 2, top + 1)
    return canvas.weathered()


def paint_tiles(rng: np.random.Generator, colour: Colour, width: float, height: float) -> Pixels:
    canvas = Canvas(rng, width, height, colour)
    canvas.courses(0.35, 0.3, 0.08)
    return canvas.weathered()


def _masonry(rng: np.random.Generator, style: Style, width: float, height: float) -> Canvas:
    canvas = Canvas(rng, width, height, style.wall)
    canvas.box(0, height - 0.8, width, 0.8, style.wall * 0.45 + 50)
    canvas.courses(*style.stone_m, 0.045)
    for y in np.arange(0, height, 0.55):
        for edge in (0, width):
            reach = rng.uniform(0.25, 0.6)
            canvas.box(edge - reach, y, 2 * reach, 0.45, style.trim * rng.uniform(0.82, 1))
    return canvas


def _ledge(canvas: Canvas, y: float, colour: Colour) -> None:
    canvas.box(0, y, canvas.width, 0.24, colour * 0.45)
    canvas.box(0, y, canvas.width, 0.14, colour)


def _opening(canvas: Canvas, x: float, y: float, width: float, height: float, arched: bool, colour: Colour) -> None:
    rise = width / 2 if arched else 0
    if arched:
        canvas.disc(x, y + rise, rise, colour)
    canvas.box(x - width / 2, y + rise, width, height - rise, colour)


def _window(canvas: Canvas, style: Style, x: float, y: float) -> None:
    rng, (width, height) = canvas.rng, style.window_m
    left = x - width / 2
    _opening(canvas, x + 0.06, y - 0.08, width + 0.3, height + 0.3, style.arched, style.wall * 0.55)
    canvas.polygon(style.pediment + np.array([x, y]), style.frame)
    _opening(canvas, x, y - 0.14, width + 0.28, height + 0.24, style.arched, style.frame)
    _opening(canvas, x, y, width, height, style.arched, GLASS * rng.uniform(0.6, 1.5))
    across, down = style.panes
    for row in range(1, down):
        for column in range(across):
            tone = pick_colour(rng, GLAZE) * 0.85 if rng.random() < 0.35 else GLASS * rng.uniform(0.5, 2.4)
            canvas.box(left + column * width / across, y + row * height / down, width / across, height / down, tone)
        canvas.box(left, y + row * height / down, width, 0.03, style.trim)
    for column in range(1, across):
        canvas.box(left + column * width / across, y, 0.03, height, style.trim)
    for side in (left - 0.55, left + width + 0.17):
        if style.shutters and rng.random() < 0.8:
            canvas.box(side, y + 0.1, 0.38, height - 0.1, style.paint * rng.uniform(0.9, 1.5))
    canvas.box(left - 0.2, y + height, width + 0.4, 0.12, style.trim)
    if rng.random() < 0.3:
        for along, lift in rng.random((14, 2)):
            bloom = pick_colour(rng, [(52, 96, 44), (74, 122, 52), (214, 58, 70), (240, 200, 210)])
            canvas.disc(left + along * width, y + height + 0.15 - 0.4 * lift, 0.11, bloom)


def _door(canvas: Canvas, style: Style, x: float) -> None:
    width, height = canvas.rng.uniform((1.1, 2.1), (2.1, 2.7))
    top = canvas.height - height
    _opening(canvas, x, top - 0.2, width + 0.4, height + 0.2, style.arched, style.frame)
    _opening(canvas, x, top, width, height, style.arched, style.paint * 0.6)
    _mosaic(canvas, x - width * 0.3, top + 0.8, width * 0.6, 0.7, style.paint * 1.2)


def _mosaic(canvas: Canvas, x: float, y: float, width: float, height: float, frame: Colour) -> None:
    """Glazed tiles, each with a triangle or a disc: the corners that tell one wall from another."""
    rng = canvas.rng
    dark, glazes = pick_colour(rng, PAINT), [pick_colour(rng, GLAZE) for _ in range(3)]
    canvas.box(x - 0.1, y - 0.1, width + 0.2, height + 0.2, frame)
    canvas.box(x, y, width, height, dark)
    across, down = max(round(width / 0.7), 1), max(round(height / 0.7), 1)
    tile = np.array([width / across, height / down])
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0.5, 0.5), (0.5, 0), (0.5, 1)])
    for cell in np.ndindex(across, down):
        origin, glaze = (x, y) + tile * cell, glazes[rng.integers(3)]
        if rng.random() < 0.25:
            canvas.disc(origin[0] + tile[0] / 2, origin[1] + tile[1] / 2, tile.min() * rng.uniform(0.2, 0.45), glaze)
        else:
            canvas.polygon(origin + tile * corners[rng.permutation(len(corners))[:3]], glaze)


def _rose(canvas: Canvas, x: float, y: float, radius: float, frame: Colour) -> None:
    canvas.disc(x, y, radius + 0.2, frame)
    canvas.disc(x, y, radius, pick_colour(canvas.rng, PAINT + GLAZE[2:5]))
    petals = int(canvas.rng.integers(5, 11))
    for angle in (np.arange(petals) + canvas.rng.random()) * 2 * np.pi / petals:
        glaze = pick_colour(canvas.rng, GLAZE + PAINT)
        canvas.disc(x + 0.64 * radius * np.sin(angle), y - 0.64 * radius * np.cos(angle), 1.6 * radius / petals, glaze)
    canvas.disc(x, y, radius * 0.22, frame)


def _clock(canvas: Canvas, x: float, y: float, radius: float, frame: Colour) -> None:
    def point(hour: float, reach: float) -> tuple[float, float]:
        return x + reach * radius * np.sin(hour * np.pi / 6), y - reach * radius * np.cos(hour * np.pi / 6)

    canvas.disc(x, y, radius + 0.2, GLASS)
    canvas.disc(x, y, radius, frame)
    for hour in range(12):
        canvas.line(point(hour, 0.75), point(hour, 0.9), 0.08, GLASS)
    for reach in (0.5, 0.72):
        canvas.line((x, y), point(canvas.rng.uniform(0, 12), reach), 0.12, GLASS)
