"""Until a curator has spoken, a geotag that the queue doubts cannot settle an answer by itself."""

import numpy as np

from geo.locate.estimate import Estimate, estimate_places
from geo.locate.verdict import at_most
from geo.models import Proposal
from search.common.chunks import id_list
from search.common.geometry import distance_m
from search.engine.searching import Found
from search.vision.parameters import CONFIDENCE, VOTING

MOST_WHEN_DOUBTED = 0.35  # the queue holds that such a geotag is more likely wrong than right


def with_doubts(places: list[Estimate], found: Found, *, public_only: bool) -> list[Estimate]:
    """If the best place wins only by such geotags, it is no answer, and the others' choice is a mere guess.

    A doubt may be unfounded, as for a replica or a tower seen from afar, so it never makes an answer surer.
    """
    if not places or not found.hits:
        return places
    doubted = Proposal.objects.filter(kind=Proposal.Kind.GEOTAG, photo__in=id_list(found.hit_ids)).order_by()
    if public_only:  # what visitors are told owes nothing to a private photo
        doubted = doubted.filter(lead__public=True)
    silent = np.isin(found.hit_ids, list(doubted.values_list("photo", flat=True)))
    if not silent.any():
        return places
    others = estimate_places(found.hits, np.where(silent[:, None], np.nan, found.positions), found.sharing)[:1]
    if others and _same(others[0], places[0]):
        return places
    rest = [place for place in places if not any(_same(place, other) for other in others)]
    guesses = [at_most(place, CONFIDENCE.most_for_guess) for place in others]
    return guesses + [at_most(place, MOST_WHEN_DOUBTED) for place in rest]


def _same(one: Estimate, other: Estimate) -> bool:
    return bool(distance_m(one.location.position, other.location.position) < VOTING.other_place_m)
