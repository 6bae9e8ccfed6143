"""Finds where in a model a photo was taken from, or declines. It uses OpenCV, so that queries never load COLMAP."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from search.vision.features.codes import Codes
from search.vision.features.sift import SiftParams
from search.vision.structure.model import Floats, SceneModel
from search.vision.structure.views import distinct_matches

QUERY_SIFT = SiftParams(max_features=2500, side_px=1280, max_enlargement=2.0, min_contrast=0.003)
MAX_RATIO = 0.8
MAX_ERROR = 0.004  # in longer sides, as are focal lengths
ROUGH_ERROR = 0.012  # while the focal length is only a guess
MIN_NOISE = 0.001  # the model's points have errors too, which a good fit does not show
GUESSED_FOCALS = (0.5, 0.8, 1.3, 2.5)
EXIF_SPREAD, CHECKABLE_SPREAD, GUESS_SPREAD = 0.03, 0.15, 1.0  # of the focal length, as shares of it
# Of the lens's axis from the middle of the photo. A crop may have left it anywhere, and nothing records that.
WHOLE_SPREAD, CROP_SPREAD = 0.01, 0.2
NOMINAL_PX = 1000  # OpenCV's RANSAC is tuned for pixels
POINTS_FOR_A_POSE = 20
MIN_INLIER_SHARE = 0.25
MAX_SPREAD = 0.04  # of the position, as a share of the distance to the points


@dataclass(frozen=True, kw_only=True, eq=False)
class Pose:
    centre: Floats  # (3,)
    axes: Floats  # (3, 3), as in SceneModel
    focal: float
    inliers: int
    offset: Floats = field(default_factory=lambda: np.zeros(2))  # of the lens's axis, from the middle of the photo
    spread: float = np.inf  # the standard deviation of the centre, in the model's units
    focal_spread: float = np.inf
    offset_spread: float = np.inf

    def facing(self, extent: Floats) -> tuple[float, float]:
        """The heading and the field of view of what the photo shows, which after a crop is off the lens's axis."""
        across = np.diag(extent)[int(abs(self.axes[0, 2]) > abs(self.axes[1, 2]))] / 2
        spots = np.array([np.zeros(2), -across, across]) - self.offset
        rays = np.column_stack([spots, np.full(3, self.focal)]) @ self.axes
        middle, one, other = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        return float(np.degrees(np.arctan2(*middle[:2])) % 360), float(np.degrees(np.arccos(one @ other)))


def register(model: SceneModel, keypoints: Floats, codes: Codes, focal: float | None) -> Pose | None:
    """`keypoints` are (N, 2), from the middle of the whole photo. `focal` is what its EXIF says, which may be wrong."""
    matches = distinct_matches(codes, model.codes, MAX_RATIO)
    seen, points = keypoints[matches[:, 0]].astype(float), model.points[matches[:, 1]]
    if len(matches) < POINTS_FOR_A_POSE:
        return None
    roughs = _rough_poses(seen, points)[:2]
    refined = (_refine(rough, seen, points, rough.focal, GUESS_SPREAD, CROP_SPREAD) for rough in roughs)
    pose = max(filter(None, refined), key=lambda each: each.inliers, default=None)
    if pose and focal and _bears_out(pose, focal):
        pose = _refine(pose, seen, points, focal, EXIF_SPREAD, WHOLE_SPREAD)
    if pose is None or pose.inliers < MIN_INLIER_SHARE * len(matches):
        return None
    distances = np.linalg.norm(points[_errors(pose, seen, points) < MAX_ERROR] - pose.centre, axis=1)
    return pose if pose.spread < MAX_SPREAD * np.median(distances) else None


def _bears_out(pose: Pose, focal: float) -> bool:
    """A crop or a clip-on lens makes EXIF wrong, so it is believed only if the points can check it, and agree."""
    agrees = abs(pose.focal - focal) < 2 * np.hypot(pose.focal_spread, EXIF_SPREAD * focal)
    centred = np.linalg.norm(pose.offset) < 2 * np.hypot(pose.offset_spread, WHOLE_SPREAD)
    return bool(agrees and centred and pose.focal_spread < CHECKABLE_SPREAD * focal)


def _rough_poses(seen: Floats, points: Floats) -> list[Pose]:
    """By RANSAC, at most one for each guess at the focal length. Those with most inliers come first."""
    options = cv2.UsacParams()
    options.threshold, options.maxIterations = ROUGH_ERROR * NOMINAL_PX, 500
    poses = []
    for focal in GUESSED_FOCALS:
        lens = np.diag([focal * NOMINAL_PX, focal * NOMINAL_PX, 1])
        found, _, turn, shift, inliers = cv2.solvePnPRansac(points, seen * NOMINAL_PX, lens, None, params=options)
        if found:
            axes = np.asarray(cv2.Rodrigues(turn)[0], float)
            poses.append(Pose(centre=-axes.T @ shift.ravel(), axes=axes, focal=focal, inliers=len(inliers)))
    return sorted(poses, key=lambda pose: -pose.inliers)


def _refine(
    pose: Pose, seen: Floats, points: Floats, focal: float, focal_spread: float, offset_spread: float
) -> Pose | None:
    """Gauss-Newton on the turn, the centre and the lens, with a prior on the last and ever fewer outliers."""
    prior = np.diag([0, 0, 0, 0, 0, 0, (focal * focal_spread) ** -2, offset_spread**-2, offset_spread**-2])
    for limit in np.geomspace(ROUGH_ERROR, MAX_ERROR, 6).repeat([2, 2, 2, 2, 2, 4]):
        inliers = _errors(pose, seen, points) < limit
        if inliers.sum() < POINTS_FOR_A_POSE:
            return None
        # In the camera's own frame the pose is zero, so a step in the shift is a step of the centre.
        ahead, lens = (points[inliers] - pose.centre) @ pose.axes.T, np.diag([pose.focal, pose.focal, 1])
        projected, slopes = cv2.projectPoints(ahead, np.zeros(3), np.zeros(3), lens, None)
        slopes = np.column_stack([slopes[:, :6], slopes[:, 6] + slopes[:, 7], slopes[:, 8:10]])
        misses = (seen[inliers] - pose.offset).ravel() - projected.ravel()
        variance = max(float(np.mean(misses**2)), MIN_NOISE**2)
        covariance = np.linalg.inv(slopes.T @ slopes / variance + prior + 1e-9 * np.eye(9))
        step = covariance @ (slopes.T @ misses / variance + prior[:, 6:] @ [focal - pose.focal, *-pose.offset])
        axes = cv2.Rodrigues(step[:3])[0] @ pose.axes
        pose = Pose(
            centre=pose.centre - axes.T @ step[3:6],
            axes=axes,
            focal=pose.focal + step[6],
            offset=pose.offset + step[7:],
            inliers=int(inliers.sum()),
            spread=float(np.sqrt(covariance[3:6, 3:6].trace())),
            focal_spread=float(np.sqrt(covariance[6, 6])),
            offset_spread=float(np.sqrt(covariance[7:, 7:].trace())),
        )
    return pose if pose.focal > 0 else None


def _errors(pose: Pose, seen: Floats, points: Floats) -> NDArray[np.float64]:
    """(M,), and infinite for a point behind the camera."""
    ahead = (points - pose.centre) @ pose.axes.T
    misses = np.linalg.norm(pose.focal * ahead[:, :2] / ahead[:, 2:] + pose.offset - seen, axis=1)
    return np.where(ahead[:, 2] > 0, misses, np.inf)
