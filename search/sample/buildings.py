"""Builds a square, a landmark between houses and trees, out of flat textured faces."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from search.sample.canvas import Canvas, Colour, Pixels, pick_colour
from search.sample.facades import PLASTER, Style, draw_style, paint_tiles, paint_tower, paint_wall

Shape = Literal["clock tower", "dome", "twin spires", "gables", "pavilions", "campanile", "works", "keep"]
Painter = Callable[[float, float], Pixels]  # from a width and a height in metres

ROOFS = [(158, 78, 56), (86, 94, 110), (132, 70, 58), (104, 88, 84)]
PAVING = [(176, 166, 150), (160, 158, 156), (182, 160, 138)]
COPPER = np.array([96.0, 160.0, 142.0])
# Heights and radii, as shares of the radius at the foot.
SPIRE = [(0, 1.12), (0.5, 0.62), (2.3, 0.02)]
LOW_ROOF = [(0, 1.06), (1.1, 0.02)]
DOME = [(0, 1.06), (0.35, 0.98), (0.68, 0.78), (0.94, 0.46), (1.06, 0.12), (1.6, 0.02)]


@dataclass(frozen=True)
class Face:
    outline: NDArray[np.float64]  # (N, 3)
    plane: NDArray[np.float64]  # (3, 3) columns: the texture's top edge, its left edge, and its top left corner
    normal: NDArray[np.float64]
    texture: Pixels


@dataclass(frozen=True)
class Square:
    faces: list[Face]
    paving: Pixels


def build_square(rng: np.random.Generator, shape: Shape, wall: Colour, sign: str, shops: list[str]) -> Square:
    """The landmark's front is centred on the origin, with a shop on each side or none at all."""
    half = rng.uniform(8, 10)
    faces = _landmark(rng, draw_style(rng, wall), shape, half, sign)
    for side, shop in zip((-1, 1), shops, strict=False):
        width = rng.uniform(6, 10)
        style = draw_style(rng, pick_colour(rng, PLASTER))
        middle = side * (half + rng.uniform(0.6, 2.6) + width / 2)
        build = _house if rng.random() < 0.55 else _hipped_house
        faces += build(rng, style, middle, rng.uniform(0, 3), width, rng.uniform(7, 13), shop)
        for beyond in (3, 9):
            faces += _tree(rng, middle + side * (width / 2 + beyond), rng.uniform(-2, 5))
    faces.append(_lamp(rng, rng.choice([-1, 1]) * rng.uniform(half - 2, half + 6), -rng.uniform(4, 6)))
    paving = Canvas(rng, 24, 24, pick_colour(rng, PAVING))
    paving.courses(rng.uniform(0.6, 1.2), rng.uniform(0.5, 0.9), 0.05)
    return Square(faces, paving.pixels)


def _face(outline: ArrayLike, paint: Painter) -> Face:
    """The outline runs anticlockwise as seen from outside, and starts with its level bottom edge."""
    points = np.asarray(outline, np.float64)
    right = (points[1] - points[0]) / np.linalg.norm(points[1] - points[0])
    normal = np.cross(right, points[2] - points[1])
    normal /= np.linalg.norm(normal)
    axes = np.column_stack([right, np.cross(right, normal)])
    flat = (points - points[0]) @ axes
    size = np.ptp(flat, axis=0)
    return Face(points, np.column_stack([axes * size, points[0] + axes @ flat.min(axis=0)]), normal, paint(*size))


def _landmark(rng: np.random.Generator, style: Style, shape: Shape, half: float, sign: str) -> list[Face]:
    eaves = rng.uniform(11.5, 12.5)
    roof = pick_colour(rng, ROOFS)
    tower = partial(_tower, rng, style)
    hall = partial(_hipped_house, rng, style, 0, 0, 2 * half, sign=sign)
    match shape:
        case "clock tower":
            x = rng.uniform(-0.5, 0.5) * half
            return hall(eaves - 3) + tower(x, 3, 3.6, (eaves - 3, 17), 4, SPIRE, roof)
        case "dome":
            return hall(eaves - 2) + tower(0, 5.2, 5, (eaves - 2, 16.5), 10, DOME, COPPER)
        case "twin spires":
            spires = [tower(side * (half - 2), 1.2, 2.9, (0, 16), 4, SPIRE, roof) for side in (-1, 1)]
            return _house(rng, style, 0, 0, 2 * half - 8, eaves, sign) + spires[0] + spires[1]
        case "gables":
            wings = [_house(rng, style, side * half * 0.75, 0.8, half / 2, eaves - 3, "") for side in (-1, 1)]
            return _house(rng, style, 0, 0, half, eaves + 3, sign) + wings[0] + wings[1]
        case "pavilions":
            domes = [tower(side * (half - 1.5), 0.4, 2.2, (0, 11), 8, DOME, COPPER) for side in (-1, 1)]
            return _house(rng, style, 0, 0, 2 * half - 5, eaves - 3.5, sign) + domes[0] + domes[1]
        case "campanile":
            shed = _hipped_house(rng, style, 2.2, 0, 2 * half - 4.4, 8.2, sign)
            return shed + tower(2.2 - half, 1.8, 3.1, (0, 18), 4, LOW_ROOF, roof)
        case "works":
            walls = partial(paint_wall, rng, style, sign=sign)
            front = _face([(-1.6 * half, 0, 0), (half, 0, 0), (half, 0, 15), (-1.6 * half, 0, 15)], walls)
            chimney = _revolve(half + 4, 3, [(0, 1.7), (23, 0.9)], 8, partial(paint_tiles, rng, roof))
            return [front, *_side_walls(rng, style, -1.6 * half, half, 0, 7, 15), *chimney]
        case "keep":
            wall = _face([(-8, 3, 0), (11, 3, 0), (11, 3, 6), (-8, 3, 6)], partial(paint_wall, rng, style, sign=sign))
            return [wall, *tower(-11, 4, 4.5, (0, 16), 12, LOW_ROOF, roof), *tower(13, 4, 2.5, (0, 9), 8, SPIRE, roof)]


def _side_walls(
    rng: np.random.Generator, style: Style, left: float, right: float, front: float, back: float, eaves: float
) -> list[Face]:
    edges = [((left, back), (left, front)), ((right, front), (right, back))]
    return [_face([(*a, 0), (*b, 0), (*b, eaves), (*a, eaves)], partial(paint_wall, rng, style)) for a, b in edges]


def _hipped_house(
    rng: np.random.Generator, style: Style, x: float, y: float, width: float, eaves: float, sign: str
) -> list[Face]:
    """Eaves to the square."""
    tiles = partial(paint_tiles, rng, pick_colour(rng, ROOFS))
    left, right, top = x - width / 2, x + width / 2, eaves + rng.uniform(3, 4.6)
    hip = min(rng.uniform(1, 4), width / 3)
    ridge = [(right - hip, y + 3.5, top), (left + hip, y + 3.5, top)]
    corners = [(left - 0.4, y + 7.3), (left - 0.4, y - 0.3), (right + 0.4, y - 0.3), (right + 0.4, y + 7.3)]
    a, b, c, d = ((*corner, eaves) for corner in corners)
    front = [(left, y, 0), (right, y, 0), (right, y, eaves), (left, y, eaves)]
    return [
        _face(front, partial(paint_wall, rng, style, sign=sign)),
        *_side_walls(rng, style, left, right, y, y + 7, eaves),
        *(_face(slope, tiles) for slope in ([a, b, ridge[1]], [b, c, *ridge], [c, d, ridge[0]])),
    ]


def _house(
    rng: np.random.Generator, style: Style, x: float, y: float, width: float, eaves: float, sign: str
) -> list[Face]:
    """Gable to the square."""
    left, right, back, gable = x - width / 2, x + width / 2, y + 7, width * rng.uniform(0.42, 0.6)
    top, roof = eaves + gable, pick_colour(rng, ROOFS)
    tiles = partial(paint_tiles, rng, roof)
    front = [(left, y, 0), (right, y, 0), (right, y, eaves), (x, y, top), (left, y, eaves)]
    verge = [(left - 0.35, eaves - 0.2), (left + 0.1, eaves - 0.2), (x, top - 0.3), (right - 0.1, eaves - 0.2)]
    verge += [(right + 0.35, eaves - 0.2), (x, top + 0.3)]
    return [
        _face(front, partial(paint_wall, rng, style, gable=gable, sign=sign)),
        *_side_walls(rng, style, left, right, y, back, eaves),
        _face([(right, y, eaves), (right, back, eaves), (x, back, top), (x, y, top)], tiles),
        _face([(left, back, eaves), (left, y, eaves), (x, y, top), (x, back, top)], tiles),
        _cutout(rng, verge, y - 0.25, roof * 0.8),
    ]


def _tower(
    rng: np.random.Generator,
    style: Style,
    x: float,
    y: float,
    radius: float,
    span: tuple[float, float],
    sides: int,
    cap: list[tuple[float, float]],
    cap_colour: Colour,
) -> list[Face]:
    walls = partial(paint_tower, rng, style, clock=radius > 3 and sides == 4)
    roof = [(span[1] + rise * radius, share * radius) for rise, share in cap]
    tiles = partial(paint_tiles, rng, cap_colour)
    return _revolve(x, y, [(z, radius) for z in span], sides, walls) + _revolve(x, y, roof, sides, tiles)


def _revolve(x: float, y: float, profile: list[tuple[float, float]], sides: int, paint: Painter) -> list[Face]:
    """A solid with this many sides, from (height, radius) points."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    rings = [[(x + reach * np.sin(angle), y - reach * np.cos(angle), z) for angle in angles] for z, reach in profile]
    seen = [i for i in range(sides) if np.cos((angles[i] + angles[i + 1]) / 2) > -0.7]  # nobody stands behind
    return [_face([low[i], low[i + 1], high[i + 1], high[i]], paint) for low, high in pairwise(rings) for i in seen]


def _cutout(rng: np.random.Generator, outline: list[tuple[float, float]], y: float, colour: Colour) -> Face:
    """A plain shape of (x, z) points that faces the square."""
    return _face([(x, y, z) for x, z in outline], lambda width, height: Canvas(rng, width, height, colour).pixels)


def _lamp(rng: np.random.Generator, x: float, y: float) -> Face:
    profile = [(0.16, 0), (0.05, 0.9), (0.04, 3.5), (0.14, 3.6), (0.24, 4.1), (0.02, 4.45)]
    outline = [(x + reach, z) for reach, z in profile] + [(x - reach, z) for reach, z in reversed(profile)]
    return _cutout(rng, [outline[-1], *outline[:-1]], y, np.array([36.0, 42.0, 46.0]))


def _tree(rng: np.random.Generator, x: float, y: float) -> list[Face]:
    radius, green = rng.uniform(2.8, 3.8), pick_colour(rng, [(74, 112, 52), (96, 124, 50), (62, 102, 62)])

    def foliage(width: float, height: float) -> Pixels:
        canvas = Canvas(rng, width, height, green * 0.6)
        for across, down, size, tone in rng.random((350, 4)):
            canvas.disc(across * width, down * height, 0.1 + 0.25 * size, green * (1.15 - 0.6 * down + 0.45 * tone))
        return canvas.pixels

    angles = np.linspace(0.2, 2 * np.pi - 0.2, 90)
    reach = radius * (1 + 0.07 * np.sin(angles * 7 + rng.uniform(0, 6)) + rng.normal(0, 0.03, len(angles)))
    crown = np.column_stack([x + reach * np.sin(angles), np.full(90, y), 2.4 + 1.2 * (radius - reach * np.cos(angles))])
    trunk = [(x - 0.3, 0.0), (x + 0.3, 0.0), (x + 0.18, 4.0), (x - 0.18, 4.0)]
    foot = [(x - 0.3, y, 2), (x + 0.3, y, 2), (x + 0.4, y, 2.3)]
    return [_cutout(rng, trunk, y + 0.2, np.array([78.0, 62.0, 50.0])), _face(np.vstack([foot, crown]), foliage)]
