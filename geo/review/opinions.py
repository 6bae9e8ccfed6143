"""Where the rest of the collection would put one of its own photos, and whether its geotag can stand."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geo.locate.answer import Location
from geo.locate.estimate import estimate_places
from search.common.geometry import distance_m
from search.engine.describing import load_descriptions
from search.engine.snapshot import current_snapshot
from search.models import Photo
from search.vision.parameters import VOTING
from search.vision.ranking.catalogue import Quota

NEAR_M = 300.0  # a match this close speaks for the geotag
FAR_M = 500.0  # a photo may be well down the street from what it matches, but not this far
LOOKALIKES = 40
LOCALS = 10  # the likeliest of the photos round the geotag are heard too, however unlike they are
MIN_CONFIDENCE = 0.5
MIN_LEAD_ODDS = 2.0
MIN_WITNESSES = 2  # a lone one's own geotag is as likely to be the wrong one


class Supporter(NamedTuple):
    photo_id: int
    inliers: int
    verified: bool


@dataclass(frozen=True, kw_only=True)
class Opinion:
    location: Location
    witnesses: list[Supporter]  # taken at that place, best first
    away_m: float  # from the geotag; NaN if there is none
    odds: float  # of the best witness
    local_odds: float  # of the best match near the geotag; minus infinity if no photo is there

    @property
    def verified(self) -> bool:
        return self.witnesses[0].verified

    @property
    def contradicts_geotag(self) -> bool:
        return (
            self.away_m > FAR_M + self.location.radius_m
            and self.location.confidence >= MIN_CONFIDENCE
            and len(self.witnesses) >= MIN_WITNESSES
            and self.odds - self.local_odds >= MIN_LEAD_ODDS
        )


def second_opinion(photo: Photo) -> Opinion | None:
    """A search from its stored features, with the photo itself left out. None if no other photo has a position."""
    snapshot = current_snapshot()
    if not snapshot:
        return None
    catalogue = snapshot.catalogue
    others = snapshot.live & (catalogue.ids != photo.pk) & ~np.isnan(catalogue.positions[:, 0])
    description = load_descriptions([photo.pk]).get(photo.pk) if others.any() else None
    if not description:
        return None
    tagged = photo.position or (np.nan, np.nan)
    local = others & (distance_m(catalogue.positions, tagged) < NEAR_M)
    hits = catalogue.find(description, others, LOOKALIKES, also=Quota(local, LOCALS))
    if not len(hits.rows):
        return None
    positions = catalogue.positions[hits.rows]
    best = estimate_places(hits, positions, snapshot.sharing(hits.rows, public_only=False))[0]
    centre = best.location.position
    there = np.flatnonzero(distance_m(positions, centre) < VOTING.other_place_m)
    return Opinion(
        location=best.location,
        witnesses=[
            Supporter(int(catalogue.ids[hits.rows[k]]), int(hits.inliers[k]), bool(hits.verified[k])) for k in there
        ],
        away_m=float(distance_m(tagged, centre)),
        odds=float(hits.odds[there[0]]),
        local_odds=float(hits.odds[local[hits.rows]].max(initial=-np.inf)),
    )
