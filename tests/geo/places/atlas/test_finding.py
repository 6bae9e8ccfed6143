import pytest

from geo.models import AtlasPlace
from geo.places.atlas.store import save_places


def names(client, words):
    return [place["name"] for place in client.get("/api/v1/places/", {"q": words}).json()]


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("lisb", "Lisbon, Portugal"),
        ("Lisboa", "Lisbon, Portugal"),
        ("krakow", "Kraków, Poland"),
        ("Москва", "Moscow, Russia"),
        ("Oxford", "Oxford, United Kingdom"),
        ("oxford, united states", "Oxford, United States"),
        ("Portugal", "Portugal"),
        ("38.7, -9.1", "38.7, -9.1"),
    ],
)
def test_towns_are_found_offline_before_anything_is_installed(visitor, settings, words, first):
    settings.VISEARCH_OFFLINE = True
    assert names(visitor, words)[0] == first


def test_sights_are_found_once_they_are_in_the_atlas(visitor):
    assert names(visitor, "towering folly") == []
    where = {"town": "Lisbon", "country": "Portugal", "latitude": 38.69, "longitude": -9.22, "radius_m": 1000}
    sights = {"Belém Tower": 50, "Towering Folly": 3}
    save_places([AtlasPlace(key=name, kind="sight", name=name, fame=fame, **where) for name, fame in sights.items()])
    assert names(visitor, "belem tower lisbon") == ["Belém Tower, Lisbon, Portugal"]
    assert names(visitor, "tower") == ["Belém Tower, Lisbon, Portugal", "Towering Folly, Lisbon, Portugal"]
    assert names(visitor, "tower, spain") == names(visitor, "(*") == []


@pytest.mark.parametrize("words", ["", "\x01", "x" * 201])
def test_no_name_or_an_overlong_one_is_refused(visitor, words):
    assert visitor.get("/api/v1/places/", {"q": words}).status_code == 400
