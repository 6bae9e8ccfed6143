import numpy as np
import pytest

from geo.places.atlas.addresses import REACH_M, address_of, settlements
from search.common.geometry import Position, distance_m


@pytest.mark.parametrize(
    ("position", "text"),
    [
        ((51.3811, -2.3595), "Bath, United Kingdom"),
        ((48.8584, 2.2945), "Paris, France"),  # not its district
        ((52.5163, 13.3777), "Berlin, Germany"),
        ((48.5730, 7.8150), "Kehl, Germany"),  # across the river from a city seven times its size
        ((-33.8568, 151.2153), "Sydney, Australia"),
    ],
)
def test_a_position_is_in_the_town_that_people_would_name(position, text):
    assert address_of(Position(*position)).text == text


def test_open_country_is_only_near_a_town():
    assert address_of(Position(56.63, -4.80)).text.startswith("Near ")


def test_there_is_an_address_just_where_a_settlement_is_in_reach():
    rng = np.random.default_rng(3)
    anywhere = rng.uniform((-60, -180), (70, 180), (30, 2))
    for position in (Position(*each) for each in [*anywhere, (90, 0), (-90, 0), (-16.8, 180), (-16.8, -180)]):
        assert (address_of(position) is not None) == (distance_m(settlements().positions, position).min() <= REACH_M)
