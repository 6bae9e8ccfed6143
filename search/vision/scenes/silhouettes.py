"""A subject's silhouette: the patches that matched, grown over those like them, and drawn in to the photo's edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import unpack_signs
from search.vision.features.description import PATCH_BITS, Description
from search.vision.matching.keypoints import KeypointMatch
from search.vision.matching.patches import match_patches
from search.vision.matching.ransac import project
from search.vision.scenes.outline import Points, hull, without_strays

Mask = NDArray[np.uint8]  # (rows, columns) of 0 and 1, over the query's patches
MOST_PHOTOS = 8
ENOUGH_POINTS = 40
MIN_SUPPORT = 4  # neighbouring patch matches that agree
MAX_ERROR = 0.06  # of a patch match from the pair's geometry, in longer sides
SMALL_SHARE = 0.15  # of the picture
MOST_REGROWTHS = 3
MIN_SCENERY = 0.5
FOREIGN_COLOUR = 0.2
PATCH_PX = 12  # at which the edge is traced
SMOOTHING_PX = 1.5
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, kw_only=True)
class Growth:
    """benchmarks/outlines.py chooses these."""

    agreeing_share: float = 0.4  # of the photos, that must match a patch for it to be a seed
    min_likeness: float = 0.07  # of a patch's code to the quarter of the seeds that are most like it
    likeness_per_patch: float = 0.01  # that is needed besides, for each patch away from the nearest seed


GROWTH = Growth()


class Subject(NamedTuple):
    """One thing in the query."""

    photos: Sequence[Description]  # verified, best first; at least one
    matches: Sequence[KeypointMatch]
    expected: Points  # (N, 2): where its photos put its features in the query, whether or not they can be seen


def silhouettes(
    query: Description, pixels: NDArray[np.uint8], subjects: Sequence[Subject], growth: Growth = GROWTH
) -> list[Points]:
    """A polygon (K, 2) for each subject, which may have no corners. Without patches, it goes round the keypoints."""
    if not query.model:
        return [
            hull(subject.expected if len(subject.expected) else _inlying(query, subject.matches[0]))
            for subject in subjects
        ]
    seeds = [_seeds(query, subject, growth.agreeing_share) for subject in subjects]
    nearest = np.argmin([_distance_from(each) for each in seeds], axis=0)
    polygons = []
    for k, subject in enumerate(subjects):
        grown = _grow(query, seeds[k], nearest == k, growth)
        for _ in range(MOST_REGROWTHS):  # a few patches, as of a dome alone, are a poor sample of the building
            if grown.mean() < SMALL_SHARE:
                grown = _grow(query, grown, nearest == k, growth)
        polygons.append(_trace(pixels, grown, _hidden(_holding(query, subject.expected), grown)) * query.extent)
    return polygons


def _seeds(query: Description, subject: Subject, agreeing_share: float) -> Mask:
    """Trees and neighbours match in a photo or two, and the subject in most."""
    pairs = list(zip(subject.photos, subject.matches, strict=True))[:MOST_PHOTOS]
    votes = sum(_matched_patches(query, *pair).astype(np.intp) for pair in pairs) * (query.scenery.patch_weights > 0)
    points = np.vstack([_inlying(query, match) for _, match in pairs])
    if len(points) >= ENOUGH_POINTS:  # any tree's patches match another's, but its keypoints do not
        votes *= (_distance_from(_holding(query, without_strays(points))) < 2).ravel()
    needed = max(min(agreeing_share * len(pairs), votes.max()), 1)
    return np.asarray(votes >= needed, np.uint8).reshape(query.grid)


def _matched_patches(query: Description, photo: Description, match: KeypointMatch) -> NDArray[np.bool_]:
    matched = np.zeros(len(query.patches), np.bool_)
    if photo.model == query.model:
        patches = match_patches(query, [photo])
        errors = project(match.homography, query.patch_centres()) - photo.patch_centres()[patches.partners[0]]
        matched = (patches.support[0] >= MIN_SUPPORT) & (np.linalg.norm(errors, axis=1) < MAX_ERROR)
    matched[query.patch_under(_inlying(query, match))] = True
    return matched


def _inlying(query: Description, match: KeypointMatch) -> NDArray[np.float32]:
    return query.frames[match.query_ids[match.inliers], :2]


def _holding(query: Description, points: Points) -> Mask:
    held = np.zeros(query.grid, np.uint8)
    held.flat[query.patch_under(points.astype(np.float32))] = 1
    return held


def _grow(query: Description, seeds: Mask, room: NDArray[np.bool_], growth: Growth) -> Mask:
    """The connected piece that holds most seeds."""
    if not seeds.any():
        return seeds
    signs = unpack_signs(query.patches)
    likeness = np.sort(signs @ signs[seeds.ravel() > 0].T / PATCH_BITS, axis=1)
    closest = likeness[:, 3 * likeness.shape[1] // 4 :].mean(axis=1).reshape(query.grid)
    alike = closest > growth.min_likeness + growth.likeness_per_patch * _distance_from(seeds)
    scenery = room & (query.scenery.patch_weights > MIN_SCENERY).reshape(query.grid)
    # Closing takes in the doors and windows, which are unlike the wall around them.
    closed = _closed(alike & scenery | seeds, 1)
    _, pieces = cv2.connectedComponents(closed & scenery | seeds)
    return np.asarray(pieces == np.bincount(pieces[seeds > 0]).argmax(), np.uint8)


def _distance_from(mask: NDArray[np.uint8 | np.bool_]) -> NDArray[np.float32]:
    return np.asarray(cv2.distanceTransform((mask == 0).astype(np.uint8), cv2.DIST_L2, 3))


def _hidden(expected: Mask, seen: Mask) -> Mask:
    """Where the subject must be, though a bus or a crowd is seen there. A thin strip is only its edge."""
    solid = _closed(expected, 2)
    missing = cv2.morphologyEx(solid & (1 - seen), cv2.MORPH_OPEN, _AROUND, borderValue=0)
    return np.asarray(np.logical_and(solid, cv2.dilate(missing, _AROUND)), np.uint8)


def _closed(mask: Mask, reach: int) -> Mask:
    """Without the margin, whatever is near the picture's edge would be joined to it."""
    closed = cv2.morphologyEx(np.pad(mask, reach), cv2.MORPH_CLOSE, _AROUND, iterations=reach)
    return np.asarray(closed[reach:-reach, reach:-reach], np.uint8)


def _trace(pixels: NDArray[np.uint8], seen: Mask, hidden: Mask) -> Points:
    """In fractions of the width and height. Within a patch of the mask's border, the strongest edge decides."""
    if not seen.any():
        return np.empty((0, 2))
    size = seen.shape[1] * PATCH_PX, seen.shape[0] * PATCH_PX
    smooth, kept = (cv2.resize(255 * mask, size) > 127 for mask in (seen | hidden, hidden))
    depth, away = _distance_from(~smooth), _distance_from(smooth)
    picture = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    core = depth >= min(PATCH_PX, depth.max() / 2)
    own = _own_colour(picture, core, ~smooth)
    inside = kept | (core & (own >= min(0.5, own[core].max())))
    outside = ~inside & ((away > PATCH_PX / 2) | ((own < FOREIGN_COLOUR) & (depth < 2 * PATCH_PX)))
    # The watershed leaves the outermost pixels out.
    markers = np.pad(inside + 2 * outside, 1).astype(np.int32)
    flooded = cv2.watershed(np.pad(picture, ((1, 1), (1, 1), (0, 0)), "edge"), markers)[1:-1, 1:-1] == 1
    rounded = (cv2.GaussianBlur(flooded.astype(np.float32), (0, 0), PATCH_PX / 4) > 0.5) | kept
    contours, _ = cv2.findContours(rounded.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.empty((0, 2))
    corners = cv2.approxPolyDP(max(contours, key=cv2.contourArea), SMOOTHING_PX, True)
    return np.asarray((corners[:, 0] + 0.5) / size)


def _own_colour(picture: NDArray[np.uint8], core: NDArray[np.bool_], rest: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each pixel, how far its colour is the core's rather than the rest's. It tells the sky between two spires."""
    colours = (picture // 32) @ np.array([64, 8, 1])
    within, without = (np.bincount(colours[each], minlength=512) + 0.5 for each in (core, rest))
    return np.asarray((within / (within + without))[colours])
