"""How well many photos' meanings fit one text's, read from their eight-bit form."""

import numpy as np
from numpy.typing import NDArray

from search.vision.kernels import kernel


def fits(rows: NDArray[np.int8], text: NDArray[np.float32]) -> NDArray[np.float32]:
    """(N, 4 + D), as `siglip.to_bytes` gives them, and (D,) give (N,). N may be 0."""
    return np.asarray(_products(rows, text) * rows[:, :4].copy().view("<f4")[:, 0], np.float32)


@kernel
def _products(rows: NDArray[np.int8], text: NDArray[np.float32]) -> NDArray[np.float32]:
    products = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        numbers, total = rows[row, 4:], np.float32(0)
        for column in range(len(text)):
            total += np.float32(numbers[column]) * text[column]
        products[row] = total
    return products
