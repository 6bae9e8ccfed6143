"""Finding a place by name, and seeing how many photos Commons has there."""

from collections import deque
from dataclasses import dataclass

from geo.common.bounds import Bounds
from geo.common.names import read_place_query
from geo.places.web import mediawiki
from geo.places.web.client import Lane, Service, ServiceBusy
from search.common.errors import UnreadableInput
from search.common.geometry import Area, Position
from search.formats.text import tidy

DEFAULT_RADIUS_M = 1000
DEFAULT_CAP = 500
MAX_CAP = 50_000
MAX_AREA_KM2 = 5000
MOST_PLACES = 8
COUNT_REQUESTS = 5  # half of a minute's allowance for an installation that gives no contact

_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff")


@dataclass(frozen=True, kw_only=True)
class FoundPlace:
    name: str
    description: str
    position: Position

    @property
    def bounds(self) -> Bounds:
        return Bounds.around(Area(self.position, DEFAULT_RADIUS_M))


@dataclass(frozen=True, kw_only=True)
class Count:
    photos: int
    complete: bool  # if not, there are more


def search_places(text: str, *, patience_s: float = 0) -> list[FoundPlace]:
    """Wikipedia's articles with a position, the one of that very title first. Coordinates stand for themselves."""
    text, position = read_place_query(text)
    if position:
        return [FoundPlace(name=text, description="", position=position)]
    service = mediawiki.wikipedia(Lane.PERSON, patience_s=patience_s)
    asked: mediawiki.Params = {"prop": "coordinates|description", "colimit": "max", "redirects": 1}
    titled = mediawiki.pages(service, {**asked, "titles": text.replace("|", " ")})
    searched = mediawiki.pages(service, {**asked, "generator": "search", "gsrsearch": text, "gsrlimit": 20})
    ranked = [*titled.values(), *sorted(searched.values(), key=lambda page: page.get("index", 0))]
    places = {
        page["title"]: FoundPlace(name=tidy(page["title"]), description=tidy(page.get("description", "")), position=at)
        for page in ranked
        for point in page.get("coordinates", [])[:1]
        if (at := mediawiki.position_of(point))
    }
    return list(places.values())[:MOST_PLACES]


def search_boxes(bounds: Bounds) -> list[Bounds]:
    if bounds.area_m2 > MAX_AREA_KM2 * 1e6:
        size = f"{bounds.area_m2 / 1e6:,.0f} km²"
        raise UnreadableInput(f"The area is {size}; the limit is {MAX_AREA_KM2:,} km². Import it in parts.")
    if not (boxes := bounds.searchable()):
        raise UnreadableInput("The area is too small to search. Make it at least 15 m across.")
    return boxes


def list_photos(service: Service, box: Bounds) -> tuple[list[mediawiki.Hit], list[Bounds]]:
    """Photos taken in the box or of something in it, and the boxes to search for the rest."""
    # By distance, a full reply would be a clump at the box's centre.
    hits, full = mediawiki.geosearch(service, box, gsnamespace=6, gsprimary="all", gssort="relevance")
    return [hit for hit in hits if is_photo(hit.title)], box.quarters() if full else []


def is_photo(title: str) -> bool:
    return title.lower().endswith(_PHOTO_SUFFIXES)


def count_photos(bounds: Bounds, *, patience_s: float = 0) -> Count:
    """Commons gives no totals, so this lists photos for a few requests."""
    service = mediawiki.commons(Lane.PERSON, patience_s=patience_s)
    boxes = deque(search_boxes(bounds))
    seen: set[int] = set()
    for asked in range(COUNT_REQUESTS):
        try:
            hits, finer = list_photos(service, boxes[0])
        except ServiceBusy:
            if not asked:
                raise
            break
        seen.update(hit.page_id for hit in hits)
        boxes.popleft()
        boxes.extend(finer)
        if not boxes:
            break
    return Count(photos=len(seen), complete=not boxes)
