"""Which photos of an album show the same view: a shortlist for each, verified by the engine's own scoring."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from search.vision.catalogue import Catalogue
from search.vision.features.description import Description
from search.vision.parameters import WEIGHING

SHORTLIST = 16
INLIERS_TO_PLACE = 11  # fewer may be the same place, but say little about where in it the camera stood
# The engine discounts what many of its shortlist show, but in an album those are one stretch of street.
SURE_INLIERS = 40


def find_links(described: Mapping[int, Description], wanted: Iterable[int]) -> Iterator[tuple[int, dict[int, int]]]:
    """Each wanted id, with the ids that it matches and their inliers."""
    keys = [key for key, photo in described.items() if len(photo.sift) >= WEIGHING.min_keypoints]
    rows = {key: row for row, key in enumerate(keys)}
    nowhere = np.full((len(keys), 2), np.nan)
    catalogue = Catalogue.of([described[key] for key in keys], nowhere) if len(keys) > 1 else None
    for key in wanted:
        if catalogue is None or key not in rows:
            yield key, {}
            continue
        hits = catalogue.find(described[key], catalogue.ids != rows[key], SHORTLIST)
        sure = (hits.verified & (hits.inliers >= INLIERS_TO_PLACE)) | (hits.inliers >= SURE_INLIERS)
        yield key, {keys[row]: int(inliers) for row, inliers in zip(hits.rows[sure], hits.inliers[sure], strict=True)}
