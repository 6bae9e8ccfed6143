"""Which of Commons' photos to fetch of a sight, so that a few of them show it in many ways.

The choice depends on the sight alone. If it followed the photo that is being checked, Wikimedia would learn of that.
"""

import math
import re
from typing import NamedTuple

from anyascii import anyascii

from geo.common.bounds import Bounds
from geo.commons.places import is_photo, list_photos
from geo.models import AtlasPlace
from geo.places.atlas.sights import SIGHT_RADIUS_M
from geo.places.web import mediawiki
from geo.places.web.client import Service
from search.common.geometry import Area, Position, distance_m
from search.formats.text import tidy

MOST_LISTED = 48  # enough for several checks
CATEGORY_FILES = 200
AROUND = 0.3  # of the sight's radius
SAME_SPOT_M = 40
# What speaks for a photo, and against it.
CHOSEN_BY_WIKIDATA, IN_CATEGORY, NAMES_THE_SIGHT = 3.0, 0.7, 1.0
NOT_A_VIEW, LIKE_TITLE, SAME_SPOT = 2.0, 1.0, 0.5

_WORD = re.compile(r"[a-z]{3,}")
_NOT_A_VIEW = re.compile(
    r"\b(maps?|plans?|logos?|signs?|plaques?|tickets?|stamps?|coins?|drawings?|engravings?|paintings?|portraits?"
    r"|models?|details?)\b|:views? from\b",
    re.IGNORECASE,
)


class Offer(NamedTuple):
    page_id: int
    title: str
    position: Position | None
    merit: float


def photos_of(service: Service, sight: AtlasPlace) -> list[mediawiki.Hit]:
    """In the order to fetch them. One with no position of its own is given the sight's, unless the sight is wide."""
    nearby, _ = list_photos(service, Bounds.around(Area(sight.position, min(AROUND * sight.radius_m, 3000))))
    offers = {hit.page_id: Offer(hit.page_id, hit.title, hit.position, 0) for hit in nearby}
    if sight.commons_category:
        members: mediawiki.Params = {"generator": "categorymembers", "gcmtype": "file", "gcmlimit": CATEGORY_FILES}
        offers |= _files(service, {**members, "gcmtitle": f"Category:{sight.commons_category}"}, IN_CATEGORY)
    if sight.image and "|" not in sight.image:
        offers |= _files(service, {"titles": f"File:{sight.image}"}, CHOSEN_BY_WIKIDATA)
    usable = [offer for offer in offers.values() if offer.position or sight.radius_m <= SIGHT_RADIUS_M]
    return [
        mediawiki.Hit(offer.page_id, offer.title, offer.position or sight.position, "")
        for offer in varied(usable, sight.name)
    ]


def _files(service: Service, which: mediawiki.Params, merit: float) -> dict[int, Offer]:
    offers = {}
    for page in mediawiki.pages(service, {**which, "prop": "coordinates", "colimit": "max"}).values():
        if "pageid" in page and is_photo(page["title"]):
            position = next(map(mediawiki.position_of, page.get("coordinates", [])), None)
            offers[page["pageid"]] = Offer(page["pageid"], tidy(page["title"]), position, merit)
    return offers


def varied(offers: list[Offer], name: str) -> list[Offer]:
    """Each next is the one with most merit, less its likeness to those before: a series has one title and one spot."""
    own = _words(name)
    words = {offer: _words(offer.title.partition(":")[2].rpartition(".")[0]) for offer in offers}
    merits = {
        offer: offer.merit
        + NAMES_THE_SIGHT * len(own & words[offer]) / max(len(own), 1)
        - NOT_A_VIEW * bool(_NOT_A_VIEW.search(offer.title))
        for offer in offers
    }
    likeness = dict.fromkeys(offers, 0.0)
    positions = [offer.position or (math.nan, math.nan) for offer in offers]
    chosen: list[Offer] = []
    while merits and len(chosen) < MOST_LISTED:
        chosen.append(best := max(merits, key=lambda offer: merits[offer] - likeness[offer]))
        del merits[best]
        beside = distance_m(positions, positions[offers.index(best)]) < SAME_SPOT_M
        for offer, is_beside in zip(offers, beside, strict=True):
            alike = LIKE_TITLE * _overlap(words[offer] - own, words[best] - own) + SAME_SPOT * is_beside
            likeness[offer] = max(likeness[offer], alike)
    return chosen


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(anyascii(text).lower()))


def _overlap(some: frozenset[str], others: frozenset[str]) -> float:
    return len(some & others) / len(some | others) if some or others else 1.0
