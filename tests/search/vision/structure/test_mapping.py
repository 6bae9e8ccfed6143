import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from search.common.progress import no_progress
from search.vision.structure.mapping import firm_parts, reconstruct
from search.vision.structure.model import SceneModel, fit_to_ground
from tests.search.vision.structure.scenes import street, views_of


def build(views, subject=frozenset([0])):
    pairs = list(combinations(range(len(views)), 2))
    return reconstruct(views, pairs, subject=subject, verified={}, progress=no_progress)


def test_a_walk_is_recovered_with_its_points_colours_and_codes():
    scene = street(0, cameras=6, points=500)
    model = SceneModel.from_bytes(build(views_of(scene)).to_bytes())
    fit = fit_to_ground(model.centres, scene.centres[:, :2])
    model = model.moved(fit.rotation, scale=fit.scale, shift=fit.shift)
    np.testing.assert_allclose(model.centres, scene.centres, atol=0.1)
    np.testing.assert_allclose(model.focals, scene.focals, rtol=0.03)
    true = [scene.codes[:, 0].tolist().index(code) for code in model.codes[:, 0].tolist()]
    np.testing.assert_array_equal(model.colours, scene.colours[true])
    assert np.median(np.linalg.norm(model.points - scene.points[true], axis=1)) < 0.5


def test_a_photo_of_something_else_is_left_out():
    views = views_of(street(0, cameras=5, points=500))
    stranger = replace(views_of(street(1, cameras=1, points=500))[0], photo_id=99)
    assert build([*views, stranger]).photo_ids.tolist() == [0, 1, 2, 3, 4]


def test_of_two_scenes_the_one_asked_about_is_kept_though_it_is_smaller():
    others = [replace(view, photo_id=view.photo_id + 10) for view in views_of(street(1, cameras=4, points=500))]
    assert build(views_of(street(0, cameras=5, points=500)) + others, {10}).photo_ids.tolist() == [10, 11, 12, 13]


@pytest.mark.parametrize(("tie", "count"), [(25, 2), (35, 1)])
def test_two_parts_hold_together_only_by_enough_points_over_all_their_cameras(tie, count):
    parts = firm_parts([[0, 1, 2]] * 200 + [[3, 4]] * 200 + [[1, 3]] * tie + [[2, 4]] * tie)
    assert parts[0] == parts[1] == parts[2]
    assert parts[3] == parts[4]
    assert len(set(parts)) == count


def test_a_camera_that_hangs_by_few_points_is_left_out():
    views = views_of(street(0, cameras=5, points=500))
    few = {name: getattr(views[4], name)[:55] for name in ("keypoints", "codes", "colours")}
    assert build([*views[:4], replace(views[4], **few)]).photo_ids.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("focal", [None, 0.9])
def test_photos_from_one_spot_give_no_model(focal):
    scene = street(0, cameras=4, points=500)
    assert build(views_of(replace(scene, centres=np.zeros((4, 3))), focal)) is None


def test_a_process_that_has_loaded_colmap_still_handles_being_told_to_stop():
    code = """
import signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
import search.vision.structure.mapping
signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 7
