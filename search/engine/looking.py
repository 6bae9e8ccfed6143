"""Gives the second look its pixels, from the previews."""

import cv2
import numpy as np
from numpy.typing import NDArray

from search.common.timing import stage
from search.engine.previews import preview_path
from search.formats.decode import Decoded
from search.vision.features.description import Description
from search.vision.matching.blocks import Grey, to_grey
from search.vision.parameters import DETAILS
from search.vision.ranking.catalogue import Catalogue, Hits
from search.vision.ranking.detail_look import detail_look
from search.vision.ranking.second_look import second_look


def is_detail(decoded: Decoded) -> bool:
    x1, y1, x2, y2 = decoded.region
    return max(x2 - x1, y2 - y1) <= max(DETAILS.max_share * max(decoded.width, decoded.height), DETAILS.max_side_px)


@stage("look")
def look_again(
    query: Description, pixels: NDArray[np.uint8], hits: Hits, catalogue: Catalogue, *, detail: bool = False
) -> Hits:
    """`query` describes the (H, W, 3) `pixels`, and the catalogue found the hits for it."""
    for look in (second_look, detail_look) if detail else (second_look,):
        hits = look(query, to_grey(pixels), hits, lambda row: grey_preview(int(catalogue.ids[row])))
    return hits


def grey_preview(photo_id: int) -> Grey | None:
    """None if it is gone or damaged: the photo then keeps what its stored features earned."""
    try:
        data = np.fromfile(preview_path(photo_id), np.uint8)
    except OSError:
        return None
    grey = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if len(data) else None
    return None if grey is None else np.asarray(grey)
