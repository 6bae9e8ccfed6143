import numba
import numpy as np
import pytest

from search.vision.matching import hamming
from search.vision.matching.hamming import LANES, block_distances


@pytest.mark.parametrize("counts_vectors", [False, True])
@pytest.mark.parametrize("width", [8, 16])
def test_each_kind_of_processor_agrees_with_numpy(rng, monkeypatch, counts_vectors, width):
    monkeypatch.setattr(hamming, "_counts_vectors", lambda _context: counts_vectors)
    code, blocks = (rng.integers(0, 2**32, shape, np.uint32) for shape in (width, (3, width, LANES)))
    blocks[1, :, 0], blocks[1, :, 1] = code, ~code
    out = np.full((3, LANES), -1, np.int32)

    numba.njit(lambda code, blocks, out: block_distances(code, blocks, out, 1, width))(code, blocks, out.ravel())

    np.testing.assert_array_equal(out[1], np.bitwise_count(blocks[1] ^ code[:, None]).sum(axis=0))
    assert (out[::2] == -1).all()
