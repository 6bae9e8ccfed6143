"""The same picture twice, in files that differ: resized, saved again or with other metadata."""

from collections.abc import Sequence

import numpy as np

from search.engine.describing import load_descriptions
from search.models import Edge, Photo

MAX_SHIFT = 0.01  # of any corner, in longer sides
MIN_SHARE = 0.25  # of the keypoints that are inliers; a shared watermark or frame has fewer
MIN_SIMILARITY = 0.9  # of the global vectors, which is what tells two days on one tripod apart
_CORNERS = np.array([[0, 0, 1], [0.7, 0, 1], [0, 0.7, 1], [0.7, 0.7, 1]])


def find_twin(photo: Photo, neighbours: Sequence[tuple[Photo, Edge]]) -> tuple[Photo, Edge] | None:
    """The copy that is most worth keeping, if that is not this photo."""
    better = [(other, edge) for other, edge in neighbours if _worth(other) > _worth(photo) and _lies_still(edge)]
    for other, edge in sorted(better, key=lambda pair: _worth(pair[0]), reverse=True):
        both = list(load_descriptions([photo.pk, other.pk]).values())
        if len(both) == 2 and edge.inliers >= MIN_SHARE * min(len(each.sift) for each in both):
            comparable = both[0].model and both[0].model == both[1].model
            if not comparable or both[0].vector @ both[1].vector >= MIN_SIMILARITY:
                return other, edge
    return None


def _worth(photo: Photo) -> tuple[bool, bool, int, int]:
    return photo.public, photo.position is not None, photo.width * photo.height, -photo.pk


def _lies_still(edge: Edge) -> bool:
    landed = _CORNERS @ edge.matrix.T
    return bool((np.abs(landed[:, :2] - _CORNERS[:, :2] * landed[:, 2:]) < MAX_SHIFT * np.abs(landed[:, 2:])).all())
