"""Structure from motion by COLMAP's global mapper (Pan et al. 2024), on our own features and pairs."""

import signal
from collections.abc import Callable, Sequence, Set
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from search.vision.features.codes import pack_signs, unpack_signs
from search.vision.structure.model import MIN_CAMERAS, SceneModel, levelled
from search.vision.structure.views import DescribedView, distinct_matches

# Importing pycolmap puts a crash handler on SIGTERM, after which a worker could no longer be stopped cleanly.
_on_termination = signal.getsignal(signal.SIGTERM)
import pycolmap  # noqa: E402

signal.signal(signal.SIGTERM, _on_termination)
pycolmap.logging.minloglevel = pycolmap.logging.FATAL.value

SIDE_PX = 1024  # COLMAP's thresholds are in pixels, so it is told that every photo is this long
USUAL_FOCAL = 1.0
MAX_RATIO = 0.88  # lenient, since a walk holds together only by matches across large changes of view
MIN_MATCHES = 30  # of a pair, and of a camera with the model; fewer arise by chance
MIN_POINTS = 100
MIN_TIE = 60  # points that hold two parts of a model together; along the lund walk, look-alike fronts gave up to 55
SHORTEST_FOCAL, LONGEST_FOCAL = 0.25, 20.0
WITH_DEPTH = {pycolmap.TwoViewGeometryConfiguration.CALIBRATED, pycolmap.TwoViewGeometryConfiguration.UNCALIBRATED}


def reconstruct(
    views: Sequence[DescribedView],
    pairs: Sequence[tuple[int, int]],
    *,
    subject: Set[int],
    verified: dict[tuple[int, int], pycolmap.TwoViewGeometry],
    progress: Callable[[str, int, int], None],
) -> SceneModel | None:
    """The model that holds most of the photos in `subject`, levelled, or None.

    `pairs` are places in `views`. `verified` keeps their geometry by photo id, for a later model of the same photos.
    """

    wanted = {image_id for image_id, view in enumerate(views, start=1) if view.photo_id in subject}

    def of_subject(found: pycolmap.Reconstruction) -> int:
        return len(wanted.intersection(found.reg_image_ids()))

    with TemporaryDirectory(prefix="visearch-3d-") as folder:
        path, has_depth = Path(folder, "matches.db"), False
        with pycolmap.Database.open(path) as database, pycolmap.DatabaseTransaction(database):
            cameras = _write_views(database, views)
            for done, (a, b) in enumerate(pairs):
                progress("Matching photos", done, len(pairs))
                if (ids := (views[a].photo_id, views[b].photo_id)) not in verified:
                    verified[ids] = _verify(views[a], cameras[a], views[b], cameras[b])
                database.write_two_view_geometry(a + 1, b + 1, verified[ids])
                has_depth |= verified[ids].config in WITH_DEPTH
        if not has_depth:  # a camera that only turned cannot be told from one that moved before a flat picture
            return None
        progress("Placing cameras", 0, 0)
        found = pycolmap.global_mapping(path, folder, folder, _mapping_options())
        firm = (_firm_part(_without_doubtful_cameras(each), wanted) for each in found.values())
        best = max(firm, key=of_subject, default=None)
        if (
            best is None
            or not of_subject(best)
            or best.num_reg_images() < MIN_CAMERAS
            or best.num_points3D() < MIN_POINTS
        ):
            return None
        best = pycolmap.triangulate_points(best, path, folder, folder, clear_points=False, options=_filling_options())
    return levelled(_to_model(best, views))


def _write_views(database: pycolmap.Database, views: Sequence[DescribedView]) -> list[pycolmap.Camera]:
    """Gives each view's camera. Photos of one shape and focal length share theirs, which pins it down better."""
    lenses: dict[object, pycolmap.Camera] = {}
    cameras = []
    for image_id, view in enumerate(views, start=1):
        width, height = (round(side * SIDE_PX) for side in view.extent)
        lens = (width, height, view.focal) if view.focal else image_id
        if lens not in lenses:
            focal_px = (view.focal or USUAL_FOCAL) * SIDE_PX
            camera = pycolmap.Camera.create_from_model_name(image_id, "SIMPLE_RADIAL", focal_px, width, height)
            camera.has_prior_focal_length = view.focal is not None
            database.write_camera(camera, use_camera_id=True)
            lenses[lens] = camera
        cameras.append(lenses[lens])
        image = pycolmap.Image(name=str(image_id), camera_id=lenses[lens].camera_id, image_id=image_id)
        database.write_image(image, use_image_id=True)
        database.write_keypoints(image_id, view.keypoints * SIDE_PX)
    return cameras


def _verify(
    a: DescribedView, camera_a: pycolmap.Camera, b: DescribedView, camera_b: pycolmap.Camera
) -> pycolmap.TwoViewGeometry:
    options = pycolmap.TwoViewGeometryOptions()
    options.min_num_inliers, options.max_H_inlier_ratio = MIN_MATCHES, 0.9
    options.ransac.max_error, options.ransac.max_num_trials, options.ransac.random_seed = 2.5, 2000, 0
    matches = distinct_matches(a.codes, b.codes, MAX_RATIO)
    return pycolmap.estimate_two_view_geometry(
        camera_a, a.keypoints * SIDE_PX, camera_b, b.keypoints * SIDE_PX, matches, options
    )


def _mapping_options() -> pycolmap.GlobalPipelineOptions:
    """All cameras are solved for at once. Added one by one along a street, they often change scale at a weak link."""
    options = pycolmap.GlobalPipelineOptions()
    options.num_threads, options.random_seed = 1, 0  # the same photos give the same model
    options.ignore_watermarks = True
    options.mapper.max_normalized_reproj_error = 0.005
    options.mapper.track_required_tracks_per_view = 500
    options.mapper.bundle_adjustment.ceres.solver_options.max_num_iterations = 50
    points = options.mapper.retriangulation
    points.merge_max_reproj_error = points.complete_max_reproj_error = 4.0
    return options


def _filling_options() -> pycolmap.IncrementalPipelineOptions:
    """For adding the points that only two cameras saw, which are most of those near the ends of a walk."""
    options = pycolmap.IncrementalPipelineOptions()
    options.num_threads, options.random_seed = 1, 0
    options.extract_colors = options.triangulation.ignore_two_view_tracks = False
    options.ba_global_max_refinements, options.ba_global_max_num_iterations = 1, 5
    return options


def _without_doubtful_cameras(found: pycolmap.Reconstruction) -> pycolmap.Reconstruction:
    """The global mapper gives every camera a place, even one that it has no evidence for."""
    for image in [found.image(image_id) for image_id in found.reg_image_ids()]:
        if image.num_points3D < MIN_MATCHES or not SHORTEST_FOCAL < _focal(found, image) < LONGEST_FOCAL:
            found.deregister_frame(image.frame_id)
    return found


def _firm_part(found: pycolmap.Reconstruction, wanted: Set[int]) -> pycolmap.Reconstruction:
    """The part with most of the wanted images. One that hangs by few points may be at any angle to the rest."""
    if tracks := [[each.image_id for each in point.track.elements] for point in found.points3D.values()]:
        parts = firm_parts(tracks)
        ids = np.array(found.reg_image_ids())
        kept = np.bincount(parts[ids], [1 + len(ids) * (image_id in wanted) for image_id in ids]).argmax()
        for image_id in ids[parts[ids] != kept].tolist():
            found.deregister_frame(found.image(image_id).frame_id)
    return found


def firm_parts(tracks: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    """From the cameras that saw each point, the number of each camera's part."""
    cameras = np.concatenate(tracks)
    points = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
    parts = np.arange(cameras.max() + 1)
    while True:
        sees = csr_array((np.ones(len(points), bool), (parts[cameras], points))).astype(int)
        count, joined = connected_components(sees @ sees.T >= MIN_TIE)
        if count == len(joined):
            return parts
        parts = joined[parts]


def _focal(found: pycolmap.Reconstruction, image: pycolmap.Image) -> float:
    return found.camera(image.camera_id).focal_length / SIDE_PX


def _to_model(found: pycolmap.Reconstruction, views: Sequence[DescribedView]) -> SceneModel:
    images = [found.image(image_id) for image_id in sorted(found.reg_image_ids())]
    points = sorted(found.points3D.values(), key=lambda point: (-point.track.length(), *point.xyz))
    starts = np.cumsum([0, *(len(view.codes) for view in views)])
    seen = [starts[each.image_id - 1] + each.point2D_idx for point in points for each in point.track.elements]
    lengths = np.array([point.track.length() for point in points])
    firsts = np.cumsum(lengths) - lengths
    colours = np.concatenate([view.colours for view in views])[seen].astype(float)
    signs = unpack_signs(np.concatenate([view.codes for view in views])[seen])
    return SceneModel(
        photo_ids=np.array([views[image.image_id - 1].photo_id for image in images]),
        centres=np.array([image.projection_center() for image in images]),
        axes=np.array([image.cam_from_world().rotation.matrix() for image in images]),
        focals=np.array([_focal(found, image) for image in images]),
        extents=np.array([views[image.image_id - 1].extent for image in images]),
        points=np.array([point.xyz for point in points]),
        colours=(np.add.reduceat(colours, firsts) / lengths[:, None]).round().astype(np.uint8),
        codes=pack_signs(np.add.reduceat(signs, firsts) + signs[firsts] / 2),  # by majority; the first breaks ties
    )
