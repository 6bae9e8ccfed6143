"""A tiny world for the real model to guess in."""

import csv
from pathlib import Path

import pytest

from geo.models import AtlasPlace
from tests.stand_in.fixtures import stock


def place(kind, name, latitude, longitude, radius_m, **more):
    where = {"latitude": latitude, "longitude": longitude, "radius_m": radius_m}
    return AtlasPlace(key=f"{kind}:{name}", kind=kind, name=name, **where, **{"fame": 50} | more)


def make_small_world(town):
    """The sample town with three sights, and Lisbon with one."""
    from geo.guess.learning import learn_atlas

    with Path(town, "queries.csv").open(encoding="utf-8") as file:
        rows = {row["landmark"]: row for row in csv.DictReader(file) if row["covered"] == "1"}
    sights = [(name, float(row["latitude"]), float(row["longitude"])) for name, row in rows.items()][:3]
    home, away = {"town": "Sampleton", "country": "England"}, {"town": "Lisbon", "country": "Portugal"}
    places = [
        *(place("sight", *sight, 1000, **home) for sight in sights),
        place("town", "Sampleton", *sights[0][1:], 3000, population=500_000, **home),
        place("country", "England", 53, -2, 300_000, country="England"),
        place("sight", "Belém Tower", 38.6914, -9.2158, 1000, **away),
        place("town", "Lisbon", 38.72, -9.15, 7000, population=500_000, **away),
        place("country", "Portugal", 39.5, -9, 300_000, country="Portugal"),
    ]
    AtlasPlace.objects.bulk_create(places)
    learn_atlas(len(places))


def give_small_world(program, town):
    code = f"from tests.worlds import make_small_world; make_small_world({str(town)!r})"
    assert program("shell", "-c", code).returncode == 0


@pytest.fixture
def small_world(world_model, services, town):
    """Its places by name. Commons has the sample town's photos."""
    make_small_world(town)
    stock(services, town)
    return {each.name: each for each in AtlasPlace.objects.all()}
