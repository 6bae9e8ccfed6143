"""Where the rest of the collection would put one of its geotagged photos, and whether that geotag can stand."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geo.locate.answer import Location
from geo.locate.estimate import estimate_places
from geo.locate.verdict import in_order
from search.common.errors import UnreadableInput
from search.common.geometry import Area, distance_m, inside
from search.engine.describing import load_descriptions
from search.engine.looking import look_again
from search.engine.previews import preview_pixels
from search.engine.snapshot import current_snapshot
from search.models import Photo
from search.vision.parameters import CONFIDENCE, SHORTLISTING, VOTING
from search.vision.ranking.catalogue import Hits, Quota

NEAR_M = 300.0  # a match this close speaks for the geotag
FAR_M = 500.0  # a photo may be well down the street from what it matches, but not this far
LOCALS = 10  # the likeliest of the photos round the geotag are heard too, however unlike they are
MIN_LEAD_ODDS = 2.0
MIN_WITNESSES = 2  # verified; a lone one may be a twin building, or be the one whose geotag is wrong


class Supporter(NamedTuple):
    photo_id: int
    inliers: int
    verified: bool


def taken_there(hits: Hits, positions: NDArray[np.float64], location: Location) -> NDArray[np.intp]:
    """Which of the hits, at (K, 2) `positions`, speak for the place. The verified come first."""
    there = np.flatnonzero(distance_m(positions, location.position) < VOTING.other_place_m)
    return there[np.argsort(~hits.verified[there], kind="stable")]


@dataclass(frozen=True, kw_only=True)
class Opinion:
    location: Location
    witnesses: list[Supporter]  # taken at that place, verified first
    away_m: float  # from the geotag
    odds: float  # of the best witness
    local_odds: float  # of the best match near the geotag; minus infinity if no photo is there

    @property
    def is_founded(self) -> bool:
        """No photo is placed or moved by looks alone."""
        return self.witnesses[0].verified and self.location.confidence >= CONFIDENCE.likely

    @property
    def contradicts_geotag(self) -> bool:
        return (
            self.away_m > FAR_M + self.location.radius_m
            and self.is_founded
            and sum(witness.verified for witness in self.witnesses) >= MIN_WITNESSES
            and self.odds - self.local_odds >= MIN_LEAD_ODDS
        )


def second_opinion(photo: Photo) -> Opinion | None:
    """As `locate` would search, from its stored features and with itself left out. None if no hit has a position."""
    snapshot = current_snapshot()
    if not snapshot or not (tagged := photo.position):
        return None
    catalogue = snapshot.catalogue
    others = snapshot.visible(public_only=False, but=photo.pk)
    description = load_descriptions([photo.pk]).get(photo.pk) if others.any() else None
    if not description:
        return None
    local = others & inside(Area(tagged, NEAR_M), catalogue.positions)
    hits = catalogue.find(
        description, others, SHORTLISTING.photos, also=Quota(local, LOCALS), finalists=SHORTLISTING.finalists
    )
    if np.isnan(catalogue.positions[hits.rows]).all():
        return None
    with suppress(UnreadableInput):  # until its preview is made again, the stored features must do
        hits = look_again(description, preview_pixels(photo.pk), hits, catalogue)
    positions = catalogue.positions[hits.rows]
    best = in_order(estimate_places(hits, positions, snapshot.sharing(hits.rows, public_only=False)))[0]
    there = taken_there(hits, positions, best.location)
    return Opinion(
        location=best.location,
        witnesses=[
            Supporter(int(catalogue.ids[hits.rows[k]]), int(hits.inliers[k]), bool(hits.verified[k])) for k in there
        ],
        away_m=float(distance_m(tagged, best.location.position)),
        odds=float(hits.odds[there[0]]),
        local_odds=float(hits.odds[local[hits.rows]].max(initial=-np.inf)),
    )
