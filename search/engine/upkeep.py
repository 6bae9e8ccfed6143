"""The engine's background work, in one place for the jobs that run it."""

import numpy as np

from search.engine.describing import current_dino
from search.engine.indexing import index_new_photos, refresh_index
from search.engine.matching import link_photos, unlinked_photo_ids
from search.engine.searching import search

__all__ = ["index_new_photos", "link_photos", "refresh_index", "unlinked_photo_ids", "warm_up"]


def warm_up() -> None:
    """Load the model, the compiled kernels and the index, so that the first real query does not wait for them."""
    current_dino()
    search(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8), top=1, public_only=False)
