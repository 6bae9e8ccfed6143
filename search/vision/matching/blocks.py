"""The second look's matcher: small blocks of edges, each sought near where a first alignment puts it.

No detector has to fire twice, edges have no sign, and the photo is warped to the query's viewpoint first, so this holds
through night, age and a change of scale. A block need only move as its neighbours do, which allows for depth.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.kernels import kernel
from search.vision.matching.overlay import split_off_overlay
from search.vision.matching.ransac import project
from search.vision.parameters import LOOKING

Grey = NDArray[np.uint8]
CELL_PX = 3
BLOCK_CELLS = 8
DIRECTIONS = 4
REACH_CELLS = 10  # how far a block is sought, each way
PEAK_CELLS = 2  # a place this close to the best one is no rival to it
FLAT_GRADIENT = 12.0  # weaker edges than this are not amplified to full strength
FLAT_BLOCK = 0.3  # likewise for a block's energy


def to_grey(pixels: NDArray[np.uint8]) -> Grey:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


class Edges(NamedTuple):
    """A query, made ready once for all the photos that it is matched with."""

    description: Description
    side_px: int
    cells: NDArray[np.float32]  # (rows, columns, DIRECTIONS)

    @classmethod
    def of(cls, description: Description, grey: Grey) -> "Edges":
        side_px = int(np.clip(LOOKING.max_enlargement * max(grey.shape), LOOKING.min_side_px, LOOKING.max_side_px))
        columns, rows = (max(int(side_px * length / CELL_PX), 1) for length in description.extent)
        return cls(description, side_px, _cells(grey, np.diag([1 / side_px, 1 / side_px, 1]), rows, columns))


class BlockMatch(NamedTuple):
    """The clearest of the blocks that were found and that a neighbour bears out, as many as `strength` says."""

    here: NDArray[np.float32]  # (M, 2): their centres in the query
    there: NDArray[np.float32]  # (M, 2): in the photo
    strength: float  # the number found, each counted by how clear its match is


def match_blocks(
    query: Edges,
    photo: Description,
    grey: Grey,
    homography: NDArray[np.float64],
    overlaid: NDArray[np.bool_] | None = None,
) -> BlockMatch:
    """`homography` leads roughly from the query to the photo, whose pixels are `grey`.

    `overlaid` (P,) marks patches of the query to leave out.
    """
    described, (rows, columns, _) = query.description, query.cells.shape
    cell = CELL_PX / query.side_px
    places = np.indices((rows // BLOCK_CELLS, columns // BLOCK_CELLS)).reshape(2, -1).T
    here = ((places[:, ::-1] + 0.5) * BLOCK_CELLS * cell).astype(np.float32)
    tried = (_scenery_at(described, here) > 0) & (_scenery_at(photo, project(homography, here)) > 0)
    if overlaid is not None:
        tried &= ~overlaid[described.patch_under(here)]
    places, here = places[tried], here[tried]

    from_pixels = np.diag([1 / query.side_px, 1 / query.side_px, 1])
    from_pixels[:2, 2] = -REACH_CELLS * cell
    warped = _cells(grey, homography @ from_pixels, rows + 2 * REACH_CELLS, columns + 2 * REACH_CELLS)
    shifts, peaks = _seek(query.cells, warped, places * BLOCK_CELLS)
    there = project(homography, (here + shifts[:, ::-1] * cell).astype(np.float32))

    clarity = np.clip((peaks[:, 0] - peaks[:, 1]) / LOOKING.full_lead, 0, 1)
    clarity *= np.clip(peaks[:, 0] / LOOKING.min_correlation - 1, 0, 1) * (_scenery_at(photo, there) > 0)
    partners = np.where(clarity > 0, np.arange(len(here)), -1).astype(np.int32)
    clarity[split_off_overlay(partners, here, described.extent, there, photo.extent)[1]] = 0
    agree = (_apart(places) == 1) & (_apart(shifts) <= LOOKING.max_slip_cells)
    worth = clarity * np.minimum(agree @ clarity, 1)
    clearest = np.argsort(-worth)[: int(worth.sum())]
    return BlockMatch(here[clearest], there[clearest], float(worth.sum()))


def _scenery_at(photo: Description, points: NDArray[np.float32]) -> NDArray[np.float32]:
    inside = np.asarray(((points > 0) & (points < photo.extent)).all(axis=1))
    return np.asarray(inside * photo.scenery.patch_weights[photo.patch_under(points * inside[:, None])])


def _apart(cells: NDArray[np.intp]) -> NDArray[np.intp]:
    y, x = cells.T
    return np.asarray(np.maximum(np.abs(y[:, None] - y), np.abs(x[:, None] - x)))


def _cells(grey: Grey, from_pixels: NDArray[np.float64], rows: int, columns: int) -> NDArray[np.float32]:
    """How much more each cell has of each direction of edge than its surroundings.

    `from_pixels` leads from the pixels under the cells to the picture, in its longer sides.
    """
    size = columns * CELL_PX, rows * CELL_PX
    corners = project(from_pixels, (np.eye(3, 2, k=-1) + np.divide(size, 2)).astype(np.float32))
    step_px = np.linalg.norm(corners[1:] - corners[0], axis=1).min() * max(grey.shape)
    while step_px > 2 and min(grey.shape) > 1:  # warping alone would alias
        grey, step_px = np.asarray(cv2.pyrDown(grey)), step_px / 2
    to_grey = np.diag([max(grey.shape), max(grey.shape), 1]) @ from_pixels
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(grey, to_grey, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    smooth = cv2.GaussianBlur(warped.astype(np.float32), (5, 5), 0.8)
    edges = _pool_edges(np.asarray(cv2.Sobel(smooth, -1, 1, 0)), np.asarray(cv2.Sobel(smooth, -1, 0, 1)))
    edges = np.asarray(cv2.GaussianBlur(edges, (3, 3), 0.55))
    around = cv2.blur(edges @ np.ones(DIRECTIONS, np.float32), (5, 5))
    edges = np.sqrt(edges / (around[..., None] + np.float32(FLAT_GRADIENT)))
    return np.asarray(edges - cv2.blur(edges, (5, 5)), np.float32)


@kernel
def _pool_edges(across: NDArray[np.float32], down: NDArray[np.float32]) -> NDArray[np.float32]:
    cells = np.zeros((len(across) // CELL_PX, across.shape[1] // CELL_PX, DIRECTIONS), np.float32)
    zero, area, root_half = np.float32(0), np.float32(CELL_PX**2), np.float32(0.5**0.5)
    for y in range(len(across)):
        row = cells[y // CELL_PX]
        for x in range(len(row)):
            for i in range(x * CELL_PX, (x + 1) * CELL_PX):
                gx, gy = across[y, i] / area, down[y, i] / area
                straight, slanting = abs(gx) - abs(gy), (abs(gx + gy) - abs(gx - gy)) * root_half
                row[x, 0] += max(straight, zero)
                row[x, 1] += max(-straight, zero)
                row[x, 2] += max(slanting, zero)
                row[x, 3] += max(-slanting, zero)
    return cells


@kernel
def _seek(
    query: NDArray[np.float32], photo: NDArray[np.float32], corners: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Each block's best shift (B, 2), and its correlation there and at the best other place (B, 2).

    `corners` (B, 2) and shifts are rows and columns. `photo` has a margin of REACH_CELLS all round.
    """
    span, width = 2 * REACH_CELLS + 1, BLOCK_CELLS * DIRECTIONS
    shifts, peaks = np.empty((len(corners), 2), np.intp), np.empty((len(corners), 2), np.float32)
    scores = np.empty((span, span), np.float32)
    strip = np.empty((span + BLOCK_CELLS - 1) * width, np.float32)
    lines = photo.reshape(len(photo), -1)
    for n in range(len(corners)):
        y, x = corners[n]
        block = query[y : y + BLOCK_CELLS, x : x + BLOCK_CELLS].copy().ravel()
        own = (block * block).sum() + np.float32(1e-3)
        for v in range(span):
            # In a strip as wide as the block, each place is one run of memory, which vectorises.
            for j in range(span + BLOCK_CELLS - 1):
                source, target = lines[y + j, (x + v) * DIRECTIONS :], strip[j * width :]
                for i in range(width):
                    target[i] = source[i]
            for u in range(span):
                window, product, energy = strip[u * width :], np.float32(0), np.float32(FLAT_BLOCK)
                for i in range(len(block)):
                    product += block[i] * window[i]
                    energy += window[i] * window[i]
                scores[u, v] = product / np.sqrt(own * energy)
        u, v = divmod(int(scores.argmax()), span)
        shifts[n, 0], shifts[n, 1], peaks[n, 0] = u - REACH_CELLS, v - REACH_CELLS, scores[u, v]
        scores[max(u - PEAK_CELLS, 0) : u + PEAK_CELLS + 1, max(v - PEAK_CELLS, 0) : v + PEAK_CELLS + 1] = -1
        peaks[n, 1] = scores.max()
    return shifts, peaks
