from dataclasses import replace

import numpy as np
import pytest

from search.vision.structure.model import field_of_view_deg, fit_to_ground, heading_deg, levelled
from tests.search.vision.structure.scenes import EXTENT, adrift, held, street

SEEDS = pytest.mark.parametrize("seed", range(5))


def tilt_deg(model, scene):
    return np.degrees(np.arccos(min(1, model.axes[0, :, 2] @ scene.axes[0, :, 2])))


@SEEDS
@pytest.mark.parametrize("pitch", [3, 25])
def test_a_straight_walk_is_stood_upright_even_if_every_photo_looks_up(seed, pitch):
    scene = street(seed, pitch=pitch)
    assert tilt_deg(levelled(adrift(scene, seed)), scene) < 2


def test_a_photo_on_its_side_does_not_tip_the_model():
    scene = street(0)
    scene.axes[4] = held(roll=90)
    assert tilt_deg(levelled(adrift(scene, 0)), scene) < 2


def test_photos_from_a_rising_drone_are_stood_upright():
    scene = street(0)
    scene = replace(scene, centres=scene.centres[:, [0, 2, 1]])
    assert tilt_deg(levelled(adrift(scene, 0)), scene) < 6


@SEEDS
def test_noisy_geotags_and_a_wrong_one_place_the_model_within_its_claimed_errors(seed):
    scene = street(seed, cameras=25)
    geotags = scene.centres[:, :2] + np.random.default_rng(seed).normal(0, 4, (25, 2))
    geotags[7] += 3000
    model = levelled(adrift(scene, seed))
    fit = fit_to_ground(model.centres, geotags)
    placed = model.moved(fit.rotation, scale=fit.scale, shift=fit.shift)
    assert fit.geotags == 24
    assert np.linalg.norm(placed.centres - scene.centres, axis=1).max() < fit.error_at_m(scene.centres[0]) < 7
    turned = (heading_deg(placed.axes[0]) - heading_deg(scene.axes[0]) + 180) % 360 - 180
    assert abs(turned) < 3 * fit.heading_error_deg < 7


@pytest.mark.parametrize(
    "geotags",
    [
        np.zeros((10, 2)),
        np.repeat([[0.0, 0], [0, 40]], 5, axis=0),
        np.random.default_rng(0).normal(0, 2, (10, 2)),
        np.random.default_rng(0).normal(0, 500, (10, 2)),
    ],
    ids=["one shared", "two shared", "closer than their error", "unrelated"],
)
def test_geotags_that_cannot_tell_north_do_not_place_the_model(geotags):
    assert fit_to_ground(street(0).centres, geotags) is None


@pytest.mark.parametrize(("roll", "across"), [(0, 1.0), (90, 0.75), (180, 1.0)])
def test_heading_and_field_of_view_are_the_scenes_however_the_camera_was_held(roll, across):
    axes = held(250, 20, roll)
    assert heading_deg(axes) == pytest.approx(250)
    assert field_of_view_deg(axes, across / 2, np.array(EXTENT)) == pytest.approx(90)
