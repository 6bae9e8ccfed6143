"""The highest of many scores, without sorting or copying them all."""

import numpy as np
from numpy.typing import NDArray

_MANY, _STRIDE = 20_000, 17


def top(scores: NDArray[np.floating], count: int, among: NDArray[np.bool_] | None = None) -> NDArray[np.intp]:
    """Indices of the highest scores, highest first: of all, or only `among` some."""
    among = np.ones(len(scores), np.bool_) if among is None else among
    if len(scores) > _MANY and 0 < count < len(scores) // _STRIDE:
        # Whatever does not beat the best `count` of a sample is not among the best of all.
        sample = top(scores[::_STRIDE], count, among[::_STRIDE]) * _STRIDE
        if len(sample) == count:
            among = among & (scores > scores[sample[-1]])
            among[sample] = True
    rows = np.flatnonzero(among)
    if count < len(rows):
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return rows[np.argsort(-scores[rows], kind="stable")]
