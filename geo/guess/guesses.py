"""A guess, in values and in words."""

from dataclasses import dataclass

SURE = 0.7  # the headline is the finest guess with this confidence,
WORTH_SAYING = 0.5  # or failing that, with this
AROUND = "Around "  # begins the name of a region that is only a circle about a town
NOTHING_GIVEN_AWAY = "This photo gives little away"


@dataclass(frozen=True, kw_only=True)
class Guess:
    name: str
    kind: str  # an AtlasPlace.Kind
    latitude: float
    longitude: float
    radius_m: float
    confidence: float  # the chance that the photo was taken within the radius
    wikipedia: str
    place_id: int  # in the atlas


def headline(guesses: list[Guess]) -> str:
    if not guesses or (first := guesses[0]).confidence < WORTH_SAYING:
        return NOTHING_GIVEN_AWAY
    word = "Probably" if first.confidence >= SURE else "Perhaps"
    if first.kind == "sight":
        return f"{word} {first.name}"
    if first.kind == "town":
        return f"{word} in or near {first.name}"
    if first.name.startswith(AROUND):
        return f"{word} within {first.radius_m / 1000:.0f} km of {first.name.removeprefix(AROUND)}"
    return f"{word} somewhere in {first.name}"
