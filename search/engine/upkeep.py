"""The engine's background work, in one place for the jobs that run it."""

import numpy as np

from search.engine.describing import describe
from search.engine.indexing import index_new_photos, refresh_index
from search.engine.matching import link_photos, unlinked_photo_ids
from search.engine.snapshot import current_snapshot
from search.vision.catalogue import Catalogue

__all__ = ["index_new_photos", "link_photos", "refresh_index", "unlinked_photo_ids", "warm_up"]


def warm_up() -> None:
    """Load the index, the model and the kernels, so that the first real query does not wait for them."""
    current_snapshot()
    photo = describe(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    Catalogue.of([photo], np.zeros((1, 2))).find(photo, np.ones(1, np.bool_), 1)
