"""Guesses from a made-up atlas, where each name has a direction of its own and a photo is a mixture of those."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geo.guess.belief import believe
from geo.guess.chart import chart_of
from geo.guess.guesses import NOTHING_GIVEN_AWAY, headline
from geo.guess.guessing import Rival, guess_from
from geo.guess.learning import Row, atlas_rows
from geo.guess.scoring import fitted
from geo.models import AtlasPlace
from search.common.geometry import Area, Position, distance_m
from search.engine.meanings import WORLD_MODELS, current_world_model, packed
from search.models import TextMeaning
from search.vision.features.siglip import unit

TYPICAL = fitted(current_world_model().name).typical
BELEM = Position(38.6916, -9.216)
COUNTRIES = {
    "Portugal": (39.5, -8.4),
    "Japan": (36, 138),
    "Peru": (-10, -76),
    "Kenya": (0, 37),
    "Fiji": (-17, 179.9),
    "Nepal": (28, 84),
}


@pytest.fixture
def photo_of(db):
    """Makes a photo's meaning from how well it fits each name."""

    def add(kind, name, position, radius_m, country, town=""):
        AtlasPlace.objects.create(
            key=name,
            kind=kind,
            name=name,
            town=town,
            country=country,
            article=name,
            latitude=position[0],
            longitude=position[1],
            radius_m=radius_m,
            fame=50,
            population=0 if kind == "sight" else 500_000,
        )

    for country, (latitude, longitude) in COUNTRIES.items():
        add("country", country, (latitude, longitude), 300_000, country)
        for step in (-1.5, 0, 1.5):
            add("town", f"{country} {step}", (latitude + step, longitude), 8000, country, f"{country} {step}")
    add("sight", "Belém Tower", BELEM, 1000, "Portugal", "Lisbon")
    add("sight", "Tokyo Tower", (35.66, 139.75), 1000, "Japan", "Tokyo")
    rows = atlas_rows()
    directions = np.linalg.qr(np.column_stack([TYPICAL, np.random.default_rng(1).normal(size=(768, len(rows)))]))[0]
    by_name = {row.name: np.float32(direction) for row, direction in zip(rows, directions.T[1:], strict=True)}
    for row in rows:
        TextMeaning.objects.create(model=current_world_model().name, text=row.text, vector=packed(by_name[row.name]))
    return lambda fits: (TYPICAL + sum(fit * by_name[name] for name, fit in fits.items()))[None]


def test_the_headline_is_the_finest_place_that_is_sure_enough(photo_of):
    tower = guess_from(photo_of({"Belém Tower": 0.2}))
    assert headline(tower.guesses) == "Probably Belém Tower, Lisbon, Portugal"
    assert (tower.best_point, tower.candidates[0].name) == (BELEM, tower.guesses[0].name)
    assert tower.guesses[0].wikipedia == "https://en.wikipedia.org/wiki/Bel%C3%A9m_Tower"

    kenya = guess_from(photo_of({"Kenya": 0.2}))
    assert headline(kenya.guesses) == "Probably somewhere in Kenya"
    assert sum(share for *at, share in kenya.heat if distance_m(at, COUNTRIES["Kenya"]) < 300_000) > 0.95


def test_a_photo_that_fits_nothing_gives_little_away(photo_of):
    guesses = guess_from(photo_of({})).guesses
    assert (headline(guesses), len(guesses)) == (NOTHING_GIVEN_AWAY, 5)


def test_a_hint_rules_out_what_lies_beyond_it(photo_of):
    japan = Area(Position(*COUNTRIES["Japan"]), 400_000)
    guessed = guess_from(photo_of({"Belém Tower": 0.25, "Tokyo Tower": 0.2}), [japan])
    assert guessed.guesses[0].name.startswith("Tokyo Tower")
    assert all("Japan" in guess.name for guess in guessed.guesses + guessed.candidates)
    assert guess_from(photo_of({}), [Area(Position(-50, -140), 400_000)]).guesses == []


def test_the_only_sight_in_a_small_hint_is_not_taken_for_granted(photo_of):
    assert headline(guess_from(photo_of({}), [Area(BELEM, 3000)]).guesses) == NOTHING_GIVEN_AWAY
    assert headline(guess_from(photo_of({"Belém Tower": 0.2}), [Area(BELEM, 3000)]).guesses).startswith("Probably Bel")


def test_photos_taken_together_agree_on_what_each_only_suggests(photo_of):
    photos = [photo_of({"Peru": 0.1, other: 0.12}) for other in ("Kenya", "Nepal", "Fiji")]
    assert all("Peru" not in guess_from(photo).guesses[0].name for photo in photos)
    assert "Peru" in guess_from(np.concatenate(photos)).guesses[0].name


def test_the_best_point_is_the_collections_unless_the_atlas_is_much_surer(photo_of):
    street = Position(51.5, -0.1)
    assert guess_from(photo_of({}), rival=Rival(street, 0.2)).best_point == street
    assert guess_from(photo_of({"Belém Tower": 0.2}), rival=Rival(street, 0.05)).best_point == BELEM


@pytest.mark.parametrize("model", WORLD_MODELS.values(), ids=WORLD_MODELS)
def test_every_model_has_its_numbers(model):
    assert fitted(model.name).typical.shape == (model.width,)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(count=st.integers(1, 3000), spread=st.floats(0, 30))
def test_a_belief_keeps_the_probability_of_each_hemisphere(count, spread):
    rows = [
        Row(at, "sight", "a", "", "", "", "", 40 if at < count / 3 else -40, 0, 1000, 1, 0, "") for at in range(count)
    ]
    chart = chart_of(rows, {"a": packed(unit(TYPICAL))})
    odds = np.float32(np.random.default_rng(count).normal(size=count) * spread)
    chances, north = np.exp(np.float64(odds)), chart.points[:, 2] > 0
    belief = believe(chart, odds)
    assert belief.shares.sum() == pytest.approx(1, abs=0.003)
    assert belief.shares[north[belief.rows]].sum() == pytest.approx(chances[north].sum() / chances.sum(), abs=0.003)
