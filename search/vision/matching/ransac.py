"""LO-RANSAC (Chum et al. 2003) from single matches, each of which already gives a shift and a scale."""

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel

TOLERANCES = (4.0, 2.5, 1.5, 1.0)  # of the successive refits, as multiples of the final one
MAX_SCALE_ERROR = 1.6
# How strongly a fit is drawn to its starting similarity, so that a few matches cannot bend it to suit themselves.
AFFINE_STIFFNESS = 0.002
PERSPECTIVE_STIFFNESS = 0.002


def project(homography: NDArray[np.float64], points: NDArray[np.float32]) -> NDArray[np.float32]:
    """(N, 2+) points give (N, 2). Points that the homography sends behind the camera land far outside."""
    mapped = points[:, :2] @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[:, :2] / np.maximum(mapped[:, 2:], 1e-3), np.float32)


@kernel
def lo_ransac(
    a: NDArray[np.float32], b: NDArray[np.float32], seeds: NDArray[np.intp], max_error: float
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The homography (3, 3) from frames `a` to frames `b`, both (N, 3), with most inliers (N,).

    `seeds` are the matches to start from, most promising first. With none there are no inliers.
    """
    best_model, best, most = np.eye(3), np.zeros(len(a), np.bool_), 0
    inliers = np.zeros(len(a), np.bool_)
    for seed in seeds:
        if best[seed]:
            continue
        scale = b[seed, 2] / a[seed, 2]
        model = np.eye(3)
        for axis in range(2):
            model[axis, axis], model[axis, 2] = scale, b[seed, axis] - scale * a[seed, axis]
        for tolerance in TOLERANCES:
            if mark_inliers(model, a, b, tolerance * max_error, inliers) < 3:
                break
            model = _fit(a, b, inliers, scale)
        count = mark_inliers(model, a, b, max_error, inliers)
        if count > most:
            best_model, best, most = model, inliers.copy(), count
    return best_model, best


@kernel
def mark_inliers(
    h: NDArray[np.float64], a: NDArray[np.float32], b: NDArray[np.float32], max_error: float, out: NDArray[np.bool_]
) -> int:
    """Mark and count the matches that agree with `h` in both place and scale."""
    determinant = (
        h[0, 0] * (h[1, 1] * h[2, 2] - h[1, 2] * h[2, 1])
        - h[0, 1] * (h[1, 0] * h[2, 2] - h[1, 2] * h[2, 0])
        + h[0, 2] * (h[1, 0] * h[2, 1] - h[1, 1] * h[2, 0])
    )
    count = 0
    for i in range(len(a)):
        x, y = a[i, 0], a[i, 1]
        depth = max(h[2, 0] * x + h[2, 1] * y + h[2, 2], 1e-3)
        dx = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth - b[i, 0]
        dy = (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth - b[i, 1]
        zoom = np.sqrt(max(determinant, 0.0) / depth**3)
        expected = a[i, 2] * zoom
        agrees = (b[i, 2] < expected * MAX_SCALE_ERROR) & (expected < b[i, 2] * MAX_SCALE_ERROR)
        out[i] = agrees & (dx * dx + dy * dy < max_error**2 * zoom)
        count += out[i]
    return count


@kernel
def _fit(
    a: NDArray[np.float32], b: NDArray[np.float32], inliers: NDArray[np.bool_], scale: float
) -> NDArray[np.float64]:
    """Least squares for the eight free entries of a homography."""
    system, equation = np.zeros((8, 9)), np.zeros(9)
    for i in range(len(a)):
        if inliers[i]:
            for axis in range(2):
                equation[:] = 0
                equation[3 * axis], equation[3 * axis + 1], equation[3 * axis + 2] = a[i, 0], a[i, 1], 1
                equation[6], equation[7], equation[8] = -a[i, 0] * b[i, axis], -a[i, 1] * b[i, axis], b[i, axis]
                for row in (3 * axis, 3 * axis + 1, 3 * axis + 2, 6, 7):
                    for column in range(9):
                        system[row, column] += equation[row] * equation[column]
    for entry in (0, 1, 3, 4):
        system[entry, entry] += AFFINE_STIFFNESS
    for entry in (6, 7):
        system[entry, entry] += PERSPECTIVE_STIFFNESS
    system[0, 8] += AFFINE_STIFFNESS * scale
    system[4, 8] += AFFINE_STIFFNESS * scale
    # The system is positive definite, so needs no pivoting; np.linalg here would load SciPy into every process.
    for pivot in range(8):
        for row in range(8):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, 9):
                    system[row, column] -= factor * system[pivot, column]
    model = np.ones(9)
    for entry in range(8):
        model[entry] = system[entry, 8] / system[entry, entry]
    return model.reshape(3, 3)
