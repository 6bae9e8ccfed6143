"""Matches any two photos with a chosen detector and matcher, and keeps every step for showing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search.common.errors import UnreadableInput
from search.common.timing import stage, stopwatch
from search.engine.describing import find_keypoints
from search.engine.previews import preview_pixels
from search.formats.decode import decode
from search.lab.detectors.affine import outlines
from search.lab.detectors.named import DEFAULT_DETECTOR, DETECTORS
from search.lab.matchers import MATCHERS, WEAK_INLIERS
from search.vision.features.description import Regions
from search.vision.features.extraction import extract
from search.vision.scenes.outline import Points, hull, without_strays

DIGITS = 4  # a tenth of a pixel; more would only lengthen the reply

_already_run: set[tuple[str, str]] = set()  # detectors and matchers, in this process


@dataclass(frozen=True, kw_only=True, eq=False)
class Side:
    pixels: NDArray[np.uint8]
    regions: Points  # (N, 5): x, y, the longer and shorter radius in widths, and degrees clockwise to the longer
    outline: Points  # (K, 2): of the inliers; empty unless the photos match


@dataclass(frozen=True, kw_only=True, eq=False)
class Compared:
    """Coordinates are fractions of each upright photo's width and height."""

    first: Side
    second: Side
    tentative: Points  # (T, 4): x and y in the first, then in the second
    inlier: NDArray[np.bool_]  # (T,)
    homography: NDArray[np.float64] | None  # (3, 3), from the first to the second; None unless the photos match
    strong_inliers: int  # what this matcher must find to leave no doubt
    milliseconds: dict[str, float]

    @property
    def agreement(self) -> str:
        return "none" if self.homography is None else "weak" if self.inlier.sum() < self.strong_inliers else "strong"

    @property
    def explanation(self) -> str:
        if self.agreement == "strong":
            return "Many points agree in geometry: both photos show the same thing."
        if self.agreement == "weak":
            return "Some points agree in geometry, but look-alike windows can do that too. Judge by the alignment."
        for place, side in (("first", self.first), ("second", self.second)):
            if not len(side.regions):
                return f"This detector finds no regions in the {place} photo. It may be too plain, blurred or small."
        cause = "Too few points agree in geometry" if len(self.inlier) else "No regions look alike"
        return f"{cause}. The photos may show different things, or differ too much in viewpoint, light or tilt."


def compare_photos(first: bytes | int, second: bytes | int, *, detector: str, matcher: str) -> Compared:
    """Each photo is a file's bytes or an id in the collection. Raises UnreadableInput, saying which is at fault."""
    if (detector, matcher) not in _already_run:  # or the times would be those of loading the code
        _compare(first, second, detector, matcher)
        _already_run.add((detector, matcher))
    return _compare(first, second, detector, matcher)


def _compare(first: bytes | int, second: bytes | int, detector: str, matcher: str) -> Compared:
    # SIFT is as the collection's quality sets it, so that the page shows what a search has to go on.
    detect = find_keypoints if detector == DEFAULT_DETECTOR else DETECTORS[detector].detect
    with stopwatch() as seconds:
        with stage("decode"):
            pictures = _pixels(first, "first"), _pixels(second, "second")
        with stage("detect"):
            regions = [detect(pixels) for pixels in pictures]
        with stage("encode"):
            query, photo = map(extract, pictures, regions)
        with stage("match"):
            match = MATCHERS[matcher].match(query, photo)
    matched = match.inliers.sum() >= WEAK_INLIERS
    ends = query.frames[match.query_ids, :2] / query.extent, photo.frames[match.photo_ids, :2] / photo.extent
    sides = [
        Side(
            pixels=pixels,
            regions=_ellipses(found, pixels),
            outline=hull(without_strays(points[match.inliers & matched])),
        )
        for pixels, found, points in zip(pictures, regions, ends, strict=True)
    ]
    homography = np.diag(1 / np.array([*photo.extent, 1])) @ match.homography @ np.diag([*query.extent, 1])
    return Compared(
        first=sides[0],
        second=sides[1],
        tentative=np.hstack(ends).round(DIGITS),
        inlier=match.inliers,
        homography=homography if matched else None,
        strong_inliers=MATCHERS[matcher].strong_inliers,
        milliseconds={name: 1000 * spent for name, spent in seconds.items()},
    )


def _pixels(photo: bytes | int, place: str) -> NDArray[np.uint8]:
    try:
        return preview_pixels(photo) if isinstance(photo, int) else decode(photo).pixels
    except UnreadableInput as error:
        raise UnreadableInput(f"The {place} photo cannot be read. {error}") from error


def _ellipses(regions: Regions, pixels: NDArray[np.uint8]) -> Points:
    height, width = pixels.shape[:2]
    centres, axes = outlines(regions, max(width, height))
    directions, radii, _ = np.linalg.svd(axes)
    degrees = np.degrees(np.arctan2(directions[:, 1, 0], directions[:, 0, 0])) % 180
    return np.column_stack([(centres + 0.5) / (width, height), radii / width, degrees]).round(DIGITS)
