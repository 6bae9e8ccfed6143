import numpy as np
import pytest

from geo.landmarks.clusters.areas import CORE_M, RADIUS_M, choose_centres, memberships
from search.common.geometry import distance_m

NONE = np.empty((0, 2))


def scattered(seed, count, around):
    positions = np.random.default_rng(seed).normal(around, 0.03, (count, 2))
    positions[:, 1] = (positions[:, 1] + 180) % 360 - 180
    return positions


@pytest.mark.parametrize("around", [(51.75, -1.25), (-17, 180), (89.8, 0)])
@pytest.mark.parametrize("count", [1, 40, 2000])
def test_each_photo_is_at_home_in_one_circle_well_inside_its_rim(around, count):
    positions = scattered(count, count, around)
    centres = positions[choose_centres(positions, NONE)]
    homes = np.zeros(count, int)
    for centre, (members, at_home) in zip(centres, memberships(positions, centres), strict=True):
        distances = distance_m(centre, positions)
        assert members.tolist() == np.flatnonzero(distances <= RADIUS_M).tolist()
        assert distances[members[at_home]].max() <= CORE_M
        homes[members[at_home]] += 1
    assert set(homes) == {1}


def test_photos_on_both_sides_of_longitude_180_share_a_centre():
    assert len(choose_centres(np.array([[-17, 179.998], [-17, -179.998]]), NONE)) == 1


def test_only_photos_beyond_the_kept_centres_add_one():
    positions = np.array([[51.751, -1.25], [48.85, 2.35]])
    assert choose_centres(positions, np.array([[51.75, -1.25]])).tolist() == [1]


def test_no_photos_have_no_areas():
    assert len(choose_centres(NONE, NONE)) == 0
    assert memberships(NONE, NONE) == []
