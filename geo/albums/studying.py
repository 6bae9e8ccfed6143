"""What an album's photos tell: each by itself, and which of them show the same view.

A photo is decoded and described once, for the collection and the album alike.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from geo.albums.shots import Method, Placement, placed_at
from geo.locate.answer import Status
from geo.locate.locating import WITNESSES, answer_from
from search.common.geometry import Area, Position
from search.engine.describing import observe
from search.engine.searching import search
from search.formats.decode import Decoded
from search.vision.features.description import Description
from search.vision.parameters import WEIGHING
from search.vision.ranking.catalogue import Catalogue

SHORTLIST = 16
NEIGHBOURS = 2  # on a walk: the photo before and the photo after
INLIERS_TO_PLACE = 11  # fewer may be the same place, but say little about where in it the camera stood
# The engine discounts what many of its shortlist show, but in an album those are one stretch of street.
SURE_INLIERS = 40


@dataclass(frozen=True, kw_only=True)
class Study:
    description: Description
    seen: Placement | None
    landmark: str
    wikipedia: str


def study(decoded: Decoded, *, public_only: bool, hint: Area | None = None) -> Study:
    observed = observe(decoded.pixels)
    found = search(decoded.pixels, top=WITNESSES, public_only=public_only, hint=hint, observed=observed)
    answer = answer_from(found, decoded, name="", public_only=public_only, top=0)
    seen = None
    if place := answer.location:
        method = Method.RECOGNISED if answer.status == Status.LOCATED else Method.GUESS
        seen = placed_at(Position(place.latitude, place.longitude), place.radius_m, method)
    # A guess's name would be written into files as if it were known.
    named = answer.status == Status.LOCATED or (answer.recognised and not place)
    landmark = answer.landmarks[0] if named and answer.landmarks else None
    return Study(
        description=observed.description,
        seen=seen,
        landmark=landmark.name if landmark else "",
        wikipedia=(landmark.wikipedia or "") if landmark else "",
    )


def find_links(described: Mapping[int, Description], wanted: Iterable[int]) -> Iterator[tuple[int, dict[int, int]]]:
    """Each wanted id, with the ids that it matches and their inliers."""
    keys = [key for key, photo in described.items() if len(photo.sift) >= WEIGHING.min_keypoints]
    rows = {key: row for row, key in enumerate(keys)}
    nowhere = np.full((len(keys), 2), np.nan)
    catalogue = Catalogue.of([described[key] for key in keys], nowhere) if len(keys) > 1 else None
    for key in wanted:
        if catalogue is None or key not in rows:
            yield key, {}
            continue
        hits = catalogue.find(described[key], catalogue.ids != rows[key], SHORTLIST)
        # Verified matches alone would break a walk's chain wherever a step was long, so its two neighbours need less.
        likely = (hits.odds > 0) | (hits.plausible & (np.arange(len(hits.rows)) < NEIGHBOURS))
        linked = likely & (hits.over_chance > 1) & (hits.inliers >= INLIERS_TO_PLACE)
        sure = linked | (hits.inliers >= SURE_INLIERS)
        yield key, {keys[row]: int(inliers) for row, inliers in zip(hits.rows[sure], hits.inliers[sure], strict=True)}
