"""Gives the second look its pixels, from the previews."""

import cv2
import numpy as np
from numpy.typing import NDArray

from search.common.timing import stage
from search.engine.previews import preview_path
from search.vision.features.description import Description
from search.vision.matching.blocks import Grey, to_grey
from search.vision.ranking.catalogue import Catalogue, Hits
from search.vision.ranking.second_look import second_look


@stage("look")
def look_again(query: Description, pixels: NDArray[np.uint8], hits: Hits, catalogue: Catalogue) -> Hits:
    """`query` describes the (H, W, 3) `pixels`, and the catalogue found the hits for it."""
    return second_look(query, to_grey(pixels), hits, lambda row: grey_preview(int(catalogue.ids[row])))


def grey_preview(photo_id: int) -> Grey | None:
    """None if it is gone or damaged: the photo then keeps what its stored features earned."""
    try:
        data = np.fromfile(preview_path(photo_id), np.uint8)
    except OSError:
        return None
    grey = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if len(data) else None
    return None if grey is None else np.asarray(grey)
