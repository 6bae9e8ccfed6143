"""The second look's matcher: small blocks of edges, each sought near where a first alignment puts it.

No detector has to fire twice, edges have no sign, and the photo is warped to the query's viewpoint first, so this holds
through night, age and a change of scale. A block need only move as its neighbours do, which allows for depth.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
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
SPAN = 2 * REACH_CELLS + 1
PEAK_CELLS = 2  # a place this close to the best one is no rival to it
CONTEXT_CELLS = 6  # a cell depends on the pixels this far round it
SMOOTHING = cv2.getGaussianKernel(5, 0.8, cv2.CV_32F)
FLAT_GRADIENT = 12.0  # weaker edges than this are not amplified to full strength
FLAT_BLOCK = 0.3  # likewise for a block's energy


def to_grey(pixels: NDArray[np.uint8]) -> Grey:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


class Edges(NamedTuple):
    """A query, made ready once for all the photos that it is matched with."""

    description: Description
    side_px: int
    cells: NDArray[np.float32]  # (DIRECTIONS, rows, columns)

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
    described, (_, rows, columns) = query.description, query.cells.shape
    cell = CELL_PX / query.side_px
    places = np.indices((rows // BLOCK_CELLS, columns // BLOCK_CELLS)).reshape(2, -1).T
    here = ((places[:, ::-1] + 0.5) * BLOCK_CELLS * cell).astype(np.float32)
    tried = (_scenery_at(described, here) > 0) & (_scenery_at(photo, project(homography, here)) > 0)
    if overlaid is not None:
        tried &= ~overlaid[described.patch_under(here)]
    places, here = places[tried], here[tried]
    if not len(places):
        return BlockMatch(here, here, 0.0)

    # Only the part of the photo that some block can reach is warped.
    corners = places * BLOCK_CELLS
    start = np.maximum(corners.min(axis=0) - CONTEXT_CELLS, 0)
    end = np.minimum(corners.max(axis=0) + BLOCK_CELLS + CONTEXT_CELLS, (rows, columns))
    from_pixels = np.diag([1 / query.side_px, 1 / query.side_px, 1])
    from_pixels[:2, 2] = (start[::-1] - REACH_CELLS) * cell
    warped = _cells(grey, homography @ from_pixels, *(end - start + 2 * REACH_CELLS))
    shifts, peaks = _seek(query.cells[:, start[0] :, start[1] :], warped, corners - start)
    there = project(homography, (here + shifts[:, ::-1] * cell).astype(np.float32))

    clarity = np.clip((peaks[:, 0] - peaks[:, 1]) / LOOKING.full_lead, 0, 1)
    clarity *= np.clip(peaks[:, 0] / LOOKING.min_correlation - 1, 0, 1) * (_scenery_at(photo, there) > 0)
    partners = np.where(clarity > 0, np.arange(len(here)), -1).astype(np.int32)
    clarity[split_off_overlay(partners, here, described.extent, there, photo.extent)[1]] = 0
    worth = clarity * np.minimum(_support(places, shifts, clarity, LOOKING.max_slip_cells), 1)
    clearest = np.argsort(-worth)[: int(worth.sum())]
    return BlockMatch(here[clearest], there[clearest], float(worth.sum()))


def _scenery_at(photo: Description, points: NDArray[np.float32]) -> NDArray[np.float32]:
    inside = np.asarray(((points > 0) & (points < photo.extent)).all(axis=1))
    return np.asarray(inside * photo.scenery.patch_weights[photo.patch_under(points * inside[:, None])])


@kernel
def _support(
    places: NDArray[np.intp], shifts: NDArray[np.intp], clarity: NDArray[np.float32], max_slip: int
) -> NDArray[np.float32]:
    """(B,): the clarity, all told, of each clear block's neighbours that moved as it did."""
    support, clear = np.zeros_like(clarity), np.flatnonzero(clarity)
    for a in clear:
        for b in clear:
            if max(abs(places[a, 0] - places[b, 0]), abs(places[a, 1] - places[b, 1])) == 1:
                slip = max(abs(shifts[a, 0] - shifts[b, 0]), abs(shifts[a, 1] - shifts[b, 1]))
                support[a] += clarity[b] * (slip <= max_slip)
    return support


def _cells(grey: Grey, from_pixels: NDArray[np.float64], rows: int, columns: int) -> NDArray[np.float32]:
    """How much more each cell has of each direction of edge than its surroundings.

    `from_pixels` leads from the pixels under the cells to the picture, in its longer sides.
    """
    size = columns * CELL_PX, rows * CELL_PX
    corners = project(from_pixels, (np.eye(3, 2, k=-1) + np.divide(size, 2)).astype(np.float32))
    step_px = np.linalg.norm(corners[1:] - corners[0], axis=1).min() * max(grey.shape)
    while step_px > 2 and min(grey.shape) > 1:  # warping alone would alias
        grey, step_px = np.asarray(cv2.pyrDown(grey)), step_px / 2
    side, margin = max(grey.shape), max(grey.shape) // 4  # OpenCV warps ten times as slowly outside the picture
    padded = cv2.copyMakeBorder(grey, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    to_padded = np.array([[side, 0, margin], [0, side, margin], [0, 0, 1]]) @ from_pixels
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(padded, to_padded, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    rimmed = cv2.copyMakeBorder(warped, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    edges = _pool_edges(np.asarray(cv2.sepFilter2D(rimmed, cv2.CV_32F, SMOOTHING, SMOOTHING)))
    for plane in edges:
        cv2.GaussianBlur(plane, (3, 3), 0.55, dst=plane)
    edges /= cv2.blur(edges.sum(axis=0), (5, 5)) + np.float32(FLAT_GRADIENT)
    for plane in np.sqrt(edges, out=edges):
        plane -= cv2.blur(plane, (5, 5))
    return edges


@kernel
def _pool_edges(smooth: NDArray[np.float32]) -> NDArray[np.float32]:
    """(DIRECTIONS, rows, columns): the mean of Sobel's gradient in each cell. `smooth` has a rim of one pixel."""
    width = smooth.shape[1] - 2
    cells = np.empty((DIRECTIONS, (len(smooth) - 2) // CELL_PX, width // CELL_PX), np.float32)
    gx, gy = np.empty((CELL_PX, width), np.float32), np.empty((CELL_PX, width), np.float32)
    sums = np.empty((DIRECTIONS, width), np.float32)
    zero, two, root_half = np.float32(0), np.float32(2), np.float32(0.5**0.5)
    for row in range(cells.shape[1]):
        for j in range(CELL_PX):
            up, level, down = smooth[row * CELL_PX + j], smooth[row * CELL_PX + j + 1], smooth[row * CELL_PX + j + 2]
            for x in range(width):
                falling, rising = down[x + 2] - up[x], up[x + 2] - down[x]
                gx[j, x] = falling + rising + two * (level[x + 2] - level[x])
                gy[j, x] = falling - rising + two * (down[x + 1] - up[x + 1])
        for x in range(width):
            upright = flat = falling = rising = zero
            for j in range(CELL_PX):
                straight = abs(gx[j, x]) - abs(gy[j, x])
                slanting = (abs(gx[j, x] + gy[j, x]) - abs(gx[j, x] - gy[j, x])) * root_half
                upright, flat = upright + max(straight, zero), flat + max(-straight, zero)
                rising, falling = rising + max(slanting, zero), falling + max(-slanting, zero)
            sums[0, x], sums[1, x], sums[2, x], sums[3, x] = upright, flat, rising, falling
        for direction in range(DIRECTIONS):
            for column in range(cells.shape[2]):
                total = zero
                for i in range(CELL_PX):
                    total += sums[direction, column * CELL_PX + i]
                cells[direction, row, column] = total / np.float32(CELL_PX**2)
    return cells


def _seek(
    query: NDArray[np.float32], photo: NDArray[np.float32], corners: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Each block's best shift (B, 2), and its correlation there and at the best other place (B, 2).

    `corners` (B, 2) and shifts are rows and columns. `photo` has a margin of REACH_CELLS all round.
    """
    block = BLOCK_CELLS, BLOCK_CELLS
    blocks = sliding_window_view(query, block, axis=(1, 2)).transpose(1, 2, 0, 3, 4)[*corners.T]
    blocks /= np.sqrt(np.einsum("ndji,ndji->n", blocks, blocks) + np.float32(1e-3))[:, None, None, None]
    energies = cv2.boxFilter(np.einsum("dyx,dyx->yx", photo, photo), -1, block, anchor=(0, 0), normalize=False)
    scores = _correlations(np.ascontiguousarray(blocks), photo, 1 / np.sqrt(energies + np.float32(FLAT_BLOCK)), corners)
    flat = scores.reshape(len(scores), -1)
    best, peaks = np.column_stack(np.divmod(flat.argmax(axis=1), SPAN)), flat.max(axis=1)
    near = np.clip(best[..., None] + np.arange(-PEAK_CELLS, PEAK_CELLS + 1), 0, SPAN - 1)
    scores[np.arange(len(scores))[:, None, None], near[:, 0, :, None], near[:, 1, None]] = -1
    return best - REACH_CELLS, np.column_stack([peaks, flat.max(axis=1)])


@kernel
def _correlations(
    blocks: NDArray[np.float32], photo: NDArray[np.float32], scales: NDArray[np.float32], corners: NDArray[np.intp]
) -> NDArray[np.float32]:
    """(B, SPAN, SPAN): each block's products with the photo, each times the scale at its corner."""
    side = SPAN + BLOCK_CELLS - 1
    length = (SPAN * side + 63) // 64 * 64  # whole vectors
    scores = np.empty((len(blocks), SPAN, SPAN), np.float32)
    # With the window's rows end to end, all the shifts are one run of memory, which vectorises.
    window, products = np.zeros(length + BLOCK_CELLS * side, np.float32), np.empty(length, np.float32)
    for n in range(len(blocks)):
        y, x = corners[n]
        products[:] = 0
        for direction in range(DIRECTIONS):
            for j in range(side):
                line = photo[direction, y + j, x:]
                for i in range(side):
                    window[j * side + i] = line[i]
            for j in range(BLOCK_CELLS):
                weights, run = blocks[n, direction, j], window[j * side :]
                for shift in range(length):
                    total = products[shift]
                    for i in range(BLOCK_CELLS):
                        total += weights[i] * run[shift + i]
                    products[shift] = total
        for u in range(SPAN):
            line = scales[y + u, x:]
            for v in range(SPAN):
                scores[n, u, v] = products[u * side + v] * line[v]
    return scores
