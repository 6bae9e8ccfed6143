"""When stored features do not settle it, the best few hits are matched again from their pixels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.blocks import BlockMatch, Edges, Grey, match_blocks
from search.vision.matching.keypoints import KeypointMatch
from search.vision.matching.patches import match_patches
from search.vision.parameters import LOOKING
from search.vision.ranking.catalogue import Hits
from search.vision.ranking.comparison import Cue, overlaid_patches
from search.vision.ranking.fusion import log_odds
from search.vision.threads import together

STIFFNESS = 0.02  # draws an alignment to an even zoom, so that a few matches cannot bend it


def second_look(query: Description, grey: Grey, hits: Hits, grey_of: Callable[[int], Grey | None]) -> Hits:
    """The hits scored and ordered again. `grey_of` gives a row's pixels if it can, on any thread."""
    worth_it = np.flatnonzero(~np.isnan(hits.cues[:, Cue.SIMILARITY]) & (hits.odds > LOOKING.hopeless_odds))
    if not len(worth_it) or hits.decisive[0]:
        return hits
    edges, cues, matches = Edges.of(query, grey), hits.cues.copy(), list(hits.matches)

    def look_at(chosen: NDArray[np.intp]) -> None:
        for k in chosen:
            if (pixels := grey_of(int(hits.rows[k]))) is not None:
                homography, blocks = look_at_pair(edges, hits.photos[k], pixels, matches[k])
                cues[k, Cue.BLOCKS] = blocks.strength
                matches[k] = replace(matches[k], homography=homography)

    for chosen in np.split(worth_it[: LOOKING.photos], [LOOKING.first_photos]):
        together(partial(look_at, chosen[::2]), partial(look_at, chosen[1::2]))
        looked = replace(hits, odds=log_odds(cues), cues=cues, matches=matches).best_first()
        if looked.decisive[0]:
            break
    return looked


def look_at_pair(
    query: Edges, photo: Description, grey: Grey, match: KeypointMatch
) -> tuple[NDArray[np.float64], BlockMatch]:
    """The alignment that guided the look, and what it found."""
    overlaid = overlaid_patches(query.description, match)
    homography = _rough_alignment(query.description, photo, match, overlaid)
    return homography, match_blocks(query, photo, grey, homography, overlaid)


def _rough_alignment(
    query: Description, photo: Description, match: KeypointMatch, overlaid: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """From the query to the photo: SIFT's homography if that is well founded, or else an affine fit to patches too."""
    if match.inliers.sum() >= LOOKING.aligning_inliers:
        return match.homography
    patches = match_patches(query, [photo])
    held = np.flatnonzero((patches.support[0] >= LOOKING.aligning_support) & ~overlaid)
    if len(held) <= LOOKING.aligning_support:
        return match.homography
    here = np.vstack([query.patch_centres()[held], query.frames[match.query_ids[match.inliers], :2]])
    there = photo.patch_centres()[patches.partners[0, held]]
    there = np.vstack([there, photo.frames[match.photo_ids[match.inliers], :2]])
    affine, _ = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=LOOKING.aligning_error, maxIters=200)
    if affine is None:
        return match.homography
    terms, pull = np.column_stack([here, np.ones(len(here))]), np.diag([STIFFNESS, STIFFNESS, 0])
    even_zoom = np.hypot(*affine[0, :2]) * np.eye(3, 2)
    for _ in range(3):
        errors = np.linalg.norm(terms @ affine.T - there, axis=1) / LOOKING.aligning_error
        weighted = terms.T / (1 + errors**2) ** 2
        affine = np.linalg.solve(weighted @ terms + pull, weighted @ there + pull @ even_zoom).T
    return np.vstack([affine, [0, 0, 1]])
