import numpy as np
import pytest

from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.lookup import NEAREST, REACH_M, entries_around
from geo.places.gazetteer.store import save_columns
from search.common.geometry import Position, distance_m

pytestmark = pytest.mark.django_db


def scatter(centre, count, spread):
    rng = np.random.default_rng(3)
    latitudes = np.minimum(centre.latitude + rng.uniform(-spread, spread, count), 90)
    across = min(spread / np.cos(np.radians(centre.latitude)), 180)
    longitudes = (centre.longitude + rng.uniform(-across, across, count) + 180) % 360 - 180
    titles = np.array([f"Lot {number:04}, Town" for number in range(count)], object)
    save_columns({"title": titles, "latitude": latitudes, "longitude": longitudes})
    distances = distance_m(np.c_[latitudes, longitudes], centre)
    return [titles[index] for index in np.argsort(distances) if distances[index] <= REACH_M]


@pytest.mark.parametrize("centre", [(51.5, 0.0), (-16.8, 179.99), (-16.8, -180.0), (78.2, 15.6), (89.97, 40.0)])
def test_it_finds_what_measuring_every_entry_finds(centre):
    within_reach = scatter(Position(*centre), 300, 0.15)
    assert {entry.title for entry in entries_around(Position(*centre))} == set(within_reach)


def test_in_a_crowd_it_gives_the_nearest_and_the_titles_asked_for(django_assert_max_num_queries):
    centre = Position(48.85, 2.35)
    ranked = scatter(centre, 1500, 0.05)
    with django_assert_max_num_queries(3):
        entries = entries_around(centre, titles={ranked[-1].lower().removesuffix(", town"), "Robert'); DROP TABLE"})
    assert [entry.title for entry in entries] == [*ranked[:NEAREST], ranked[-1]]


def test_an_articles_address_is_escaped_as_wikipedia_does():
    entry = Entry("Giant's Café (A&B?)", 0, 0, wiki="fr")
    assert entry.wikipedia_url == "https://fr.wikipedia.org/wiki/Giant's_Caf%C3%A9_(A%26B%3F)"
