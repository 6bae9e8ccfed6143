"""Seeded scenes whose cameras and points are known exactly. Units are metres, and z is up."""

import numpy as np
from scipy.spatial.transform import Rotation

from search.vision.structure.model import SceneModel
from search.vision.structure.views import DescribedView

EXTENT, FOCAL = (1.0, 0.75), 0.9
FACING_NORTH = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def held(heading=0, pitch=0, roll=0):
    """A camera's axes, from degrees."""
    return Rotation.from_euler("ZXY", [-heading, pitch, roll], degrees=True).apply(FACING_NORTH)


def street(seed, *, cameras=10, points=1500, pitch=3):
    """A straight walk northwards between two rows of houses."""
    rng = np.random.default_rng(seed)
    sides = rng.choice([-6, 6], points) + rng.normal(0, 0.7, points)
    return SceneModel(
        photo_ids=np.arange(cameras),
        centres=np.column_stack([np.zeros(cameras), 4.0 * np.arange(cameras), np.zeros(cameras)]),
        axes=np.array([held(*rng.normal([0, pitch, 0], [4, 2, 1])) for _ in range(cameras)]),
        focals=np.full(cameras, FOCAL),
        extents=np.tile(EXTENT, (cameras, 1)),
        points=np.column_stack([sides, rng.uniform(5, 4 * cameras + 30, points), rng.uniform(-1.6, 7, points)]),
        colours=rng.integers(0, 256, (points, 3), np.uint8),
        codes=rng.integers(0, 2**64, (points, 4), np.uint64),
    )


def photograph(scene, centre, axes, *, focal=FOCAL, seed=0):
    """The points that a camera sees, and where from the middle of its photo, to about half a pixel."""
    ahead = (scene.points - centre) @ axes.T
    spots = focal * ahead[:, :2] / ahead[:, 2:] + np.random.default_rng(seed).normal(0, 0.0005, (len(ahead), 2))
    seen = np.flatnonzero((ahead[:, 2] > 0) & (np.abs(spots) < np.divide(EXTENT, 2)).all(axis=1))
    return seen, spots[seen]


def views_of(scene, focal=FOCAL):
    views = []
    for number, (centre, axes) in enumerate(zip(scene.centres, scene.axes, strict=True)):
        seen, spots = photograph(scene, centre, axes, seed=number)
        keypoints = (spots + np.divide(EXTENT, 2)).astype(np.float32)
        looks = {"codes": scene.codes[seen], "colours": scene.colours[seen]}
        views.append(DescribedView(photo_id=number, extent=EXTENT, focal=focal, keypoints=keypoints, **looks))
    return views


def adrift(scene, seed):
    """As structure from motion leaves it: anywhere, at any scale, any way up."""
    return scene.moved(Rotation.random(rng=seed).as_matrix(), scale=0.07, shift=np.array([3.0, -2, 9]))
