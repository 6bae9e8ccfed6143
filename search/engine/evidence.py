"""What two photos have in common, for showing side by side."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.common.geometry import Box
from search.engine.describing import describe, load_descriptions
from search.engine.looking import grey_preview, is_detail
from search.engine.previews import preview_pixels
from search.engine.snapshot import current_snapshot
from search.formats.decode import Decoded, decode
from search.vision.features.description import Description
from search.vision.matching.blocks import Edges, to_grey
from search.vision.matching.details import Detail, match_detail
from search.vision.matching.keypoints import match_scenery
from search.vision.parameters import CHANCE
from search.vision.ranking.comparison import overlaid_patches
from search.vision.ranking.second_look import look_at_pair
from search.vision.scenes.outline import Points, hull
from search.vision.turns import Turn, turn_back, turn_pixels

IGNORED_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """Coordinates are fractions of the whole upright photo's width and height."""

    tentative: Points  # (N, 4): x and y in the query, then in the photo
    inlier: NDArray[np.bool_]  # (N,)
    query_region: Points  # (K, 2): the outline of the inliers; empty with too few
    photo_region: Points
    query_ignored: Points  # (M, 4): x, y, width and height of patches that count for little
    photo_ignored: Points


def explain(data: bytes, photo_id: int, *, box: Box | None = None, turned: str | None = None) -> Evidence:
    decoded, turn = decode(data, box=box), Turn(turned) if turned else None
    pixels = turn_pixels(decoded.pixels, turn)
    query = describe(pixels)
    photo = load_descriptions([photo_id]).get(photo_id) or describe(preview_pixels(photo_id))

    def in_query(points: Points) -> Points:
        return in_whole_photo(points / query.extent, decoded, turn)

    def in_photo(points: Points) -> Points:
        return np.asarray(points / photo.extent)

    match = match_scenery(query, photo)
    here, there, inlier = query.frames[match.query_ids, :2], photo.frames[match.photo_ids, :2], match.inliers
    comparable = query.model and query.model == photo.model
    if comparable and inlier.sum() <= CHANCE.inliers and (grey := grey_preview(photo_id)) is not None:
        _, blocks = look_at_pair(Edges.of(query, to_grey(pixels)), photo, grey, match)
        if is_detail(decoded):
            swept, _ = match_detail(Detail.of(query, to_grey(pixels)), photo, grey, match)
            blocks = max(blocks, swept, key=lambda each: each.strength)
        if len(blocks.here) > inlier.sum():
            here, there, inlier = blocks.here, blocks.there, np.ones(len(blocks.here), np.bool_)
    here, there = in_query(here), in_photo(there)
    query_ignored, photo_ignored = _ignored_corners(query, overlaid_patches(query, match)), _ignored_corners(photo)
    return Evidence(
        tentative=np.hstack([here, there]),
        inlier=inlier,
        query_region=hull(here[inlier]),
        photo_region=hull(there[inlier]),
        query_ignored=_rectangles(in_query(query_ignored)),
        photo_ignored=_rectangles(in_photo(photo_ignored)),
    )


def in_whole_photo(points: Points, decoded: Decoded, turn: Turn | None) -> Points:
    """From (N, 2) fractions of the pixels that were searched, cropped and turned, to fractions of the whole photo."""
    start, end = np.reshape(decoded.region, (2, 2)) / (decoded.width, decoded.height)
    return np.asarray(start + turn_back(points, decoded.pixels, turn) * (end - start))


def _ignored_corners(photo: Description, overlaid: NDArray[np.bool_] | bool = False) -> Points:
    """(2 M, 2): two opposite corners of each patch that is no scenery, a confuser or overlaid."""
    snapshot = current_snapshot()
    if not snapshot or not photo.model:
        return np.empty((0, 2))
    centres = photo.patch_centres()[(snapshot.catalogue.confusers.weigh_patches(photo) < IGNORED_WEIGHT) | overlaid]
    half = np.divide(photo.extent, photo.grid[::-1]) / 2
    return np.stack([centres - half, centres + half], axis=1).reshape(-1, 2)


def _rectangles(corners: Points) -> Points:
    pairs = corners.reshape(-1, 2, 2)
    return np.hstack([pairs.min(axis=1), np.ptp(pairs, axis=1)])
