"""From the photos of a trip to its stops. One photo often says little, so those taken close in time speak together."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from geo.albums.placing import Trip
from geo.guess.guessing import guess_from
from geo.models import AtlasPlace
from geo.world.checks import shares_of
from search.common.geometry import Area, distance_m
from search.engine.meanings import Meanings

Kind = AtlasPlace.Kind

LONGEST_PAUSE_S = 30 * 60
LONGEST_SPELL_S = 90 * 60
LEAST_CONFIDENCE = 0.25  # a wrong proposal costs one press to take off
TOWN_AND_AROUND_M = 15_000
OUTSKIRTS = 1.5  # times a town's radius
MOST_STOPS = 30


class Sighting(NamedTuple):
    taken: float  # in Unix time; NaN if it is not known
    meaning: Meanings


class Proposal(NamedTuple):
    stops: list[tuple[int, int]]  # each place, and how many photos seem to be there
    shares: dict[int, int]  # what a check would fetch


def unsure_photos(trip: Trip) -> dict[int, float]:
    """The photos that nothing has placed with confidence, in order of time, each with its time or NaN."""
    unsure = (
        photo for photo in trip.photos if not (photo.shot.error or (photo.placement and photo.placement.confident))
    )
    return {photo.id: trip.times.get(photo.id, math.nan) for photo in unsure}


def spells(sightings: Sequence[Sighting]) -> Iterator[Meanings]:
    """The (N, D) meanings of each run of photos. They come in order of time; one with no time stands alone."""
    spell: list[Sighting] = []
    for sighting in sightings:
        if spell and not _continues(spell, sighting.taken):
            yield np.stack([each.meaning for each in spell])
            spell = []
        spell.append(sighting)
    if spell:
        yield np.stack([each.meaning for each in spell])


def _continues(spell: list[Sighting], taken: float) -> bool:
    return abs(taken - spell[-1].taken) <= LONGEST_PAUSE_S and abs(taken - spell[0].taken) <= LONGEST_SPELL_S


def propose(
    sightings: Sequence[Sighting],
    stated: Sequence[AtlasPlace] = (),
    struck: Sequence[int] = (),
    hint: Area | None = None,
) -> Proposal:
    """A stated country or region bounds the proposals. The check then looks only at the stops, stated or proposed.

    A `hint` bounds both, in place of any stops.
    """
    pooled = list(spells(sightings))
    bounded = any(place.kind in (Kind.COUNTRY, Kind.REGION) for place in stated)
    bounds = [hint] if hint else [_reach(place) for place in stated if bounded]
    photos: Counter[AtlasPlace] = Counter()
    for meanings in pooled:
        guesses = guess_from(meanings, bounds).guesses
        near = (guess for guess in guesses if guess.kind in (Kind.SIGHT, Kind.TOWN))
        best = next((guess for guess in near if guess.confidence >= LEAST_CONFIDENCE), None)
        if best and (stop := _stop_at(best.place_id)).pk not in struck:
            photos[stop] += len(meanings)
    busiest = dict(photos.most_common(MOST_STOPS))
    proposed = [stop for stop in photos if stop in busiest]
    within = [hint] if hint else [_reach(place) for place in (*stated, *proposed)]
    shares = shares_of(guess_from(meanings, within).candidates for meanings in pooled) if within else {}
    return Proposal([(stop.pk, photos[stop]) for stop in proposed], shares)


def _reach(place: AtlasPlace) -> Area:
    return Area(place.position, max(place.radius_m, TOWN_AND_AROUND_M)) if place.kind == Kind.TOWN else place.area


def _stop_at(place_id: int) -> AtlasPlace:
    """A sight in a town makes the town the stop."""
    place = AtlasPlace.objects.get(pk=place_id)
    towns = AtlasPlace.objects.filter(kind=Kind.TOWN, name=place.town) if place.kind == Kind.SIGHT else []
    return next(
        (town for town in towns if distance_m(town.position, place.position) <= OUTSKIRTS * town.radius_m), place
    )
