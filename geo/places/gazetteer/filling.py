"""Fetching entries for the areas that the collection covers, one request at a time.

Every request is for a fixed square of the globe, or for a part that the service's own replies chose. None depends on
where in the square a photo lies, so a service learns no more than the square.
"""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Floor
from django.utils import timezone

from geo.common.bounds import Bounds
from geo.models import Coverage, Place
from geo.places.gazetteer import geonames
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.lookup import cell_ranges
from geo.places.gazetteer.store import save_entries
from geo.places.web import mediawiki
from geo.places.web.client import Lane, ServiceBusy, ServiceDown, ServiceError
from search.formats.text import tidy
from search.models import Photo, Source

SQUARES_PER_DEGREE = 10  # 11 km from north to south
MARGIN_DEG = 0.01  # a photo near an edge may show something beyond it
EXTRACTS_PER_REQUEST = 20
EXTRACT_LETTERS = 400
SMALLEST_GEONAMES_M2 = 2e6  # splitting further would spend credits on hotels and bus stops
RETRY_DOWN = timedelta(minutes=15)
RETRY_REFUSED = timedelta(hours=6)

Service = Coverage.Service


def services() -> list[str]:
    """Names come before extracts."""
    return [Service.WIKIPEDIA, *([Service.GEONAMES] if settings.VISEARCH_GEONAMES_USER else []), Service.EXTRACTS]


def plan_coverage() -> None:
    """Notes each square that has a real photo, and drops the unfinished ones that no longer do."""
    real = Photo.objects.filter(latitude__isnull=False).exclude(files__source__kind=Source.Kind.SAMPLE)
    corners = (Floor(F(axis) * SQUARES_PER_DEGREE) for axis in ("latitude", "longitude"))
    squares = {(int(row), int(column)) for row, column in real.values_list(*corners).distinct()}
    wanted = {(service, settings.VISEARCH_LANGUAGE, *square) for service in services() for square in squares}
    rows = Coverage.objects.values_list("pk", "done", "service", "language", "row", "column")
    known = {tuple(key): (pk, done) for pk, done, *key in rows}
    for key, (pk, done) in known.items():
        if not done and key not in wanted:
            Coverage.objects.filter(pk=pk).delete()
    new = [
        Coverage(service=service, language=language, row=row, column=column, boxes=_square(row, column).searchable())
        for service, language, row, column in sorted(wanted - known.keys())
    ]
    Coverage.objects.bulk_create(new, ignore_conflicts=True)


def _square(row: int, column: int) -> Bounds:
    south, west = row / SQUARES_PER_DEGREE - MARGIN_DEG, column / SQUARES_PER_DEGREE - MARGIN_DEG
    side = 1 / SQUARES_PER_DEGREE + 2 * MARGIN_DEG
    return Bounds.normalised(west, south, west + side, south + side)


def due(service: str) -> QuerySet[Coverage]:
    now = timezone.now()
    clock_set_back = Q(retry_at__gt=now + RETRY_REFUSED) | Q(retry_at__gt=now + RETRY_DOWN, error="")
    waiting = Coverage.objects.filter(Q(retry_at=None) | Q(retry_at__lte=now) | clock_set_back, done=False)
    if service == Service.EXTRACTS and waiting.filter(service=Service.WIKIPEDIA).exists():
        return waiting.none()
    return waiting.filter(service=service).order_by("row", "column")


def advance(coverage: Coverage) -> bool:
    """Makes one request, and says if it was the last. A failure is recorded for later; only ServiceBusy is raised."""
    try:
        if coverage.boxes:
            first, *rest = coverage.boxes
            coverage.boxes = rest + _FETCHERS[coverage.service](Bounds(*first))
    except ServiceBusy:
        raise
    except ServiceError as error:
        same_host = (
            [Service.GEONAMES] if coverage.service == Service.GEONAMES else [Service.WIKIPEDIA, Service.EXTRACTS]
        )
        affected = Coverage.objects.filter(done=False, service__in=same_host)
        wait = RETRY_DOWN if isinstance(error, ServiceDown) else RETRY_REFUSED
        affected.exclude(retry_at__gt=timezone.now()).update(retry_at=timezone.now() + RETRY_DOWN)
        affected.filter(pk=coverage.pk).update(retry_at=timezone.now() + wait, error=str(error))
        return False
    done = not coverage.boxes
    Coverage.objects.filter(pk=coverage.pk).update(boxes=coverage.boxes, done=done, retry_at=None, error="")
    return done


def _fetch_articles(box: Bounds) -> list[Bounds]:
    hits, full = mediawiki.geosearch(mediawiki.wikipedia(Lane.GAZETTEER), box)
    save_entries(Entry(hit.title, *hit.position, wiki=settings.VISEARCH_LANGUAGE, kind=hit.type) for hit in hits)
    return box.quarters() if full else []


def _fetch_places(box: Bounds) -> list[Bounds]:
    entries, full = geonames.places_in(box)
    save_entries(entries)
    return box.quarters() if full and box.area_m2 > 4 * SMALLEST_GEONAMES_M2 else []


def _fetch_extracts(box: Bounds) -> list[Bounds]:
    cells = Q.create([("cell__range", stretch) for stretch in cell_ranges(box)], Q.OR)
    lacking = Place.objects.filter(cells, wiki=settings.VISEARCH_LANGUAGE, extract=None).exclude(title__contains="|")
    places = list(lacking.order_by("cell", "title")[:EXTRACTS_PER_REQUEST])
    if not places:
        return []
    asked = {"prop": "extracts", "exintro": "1", "explaintext": "1", "exlimit": "max", "redirects": "1"}
    titles = "|".join(dict.fromkeys(place.title for place in places))
    pages = mediawiki.pages(
        mediawiki.wikipedia(Lane.GAZETTEER), {**asked, "exchars": EXTRACT_LETTERS, "titles": titles}
    )
    for place in places:
        place.extract = tidy(pages.get(place.title, {}).get("extract", ""))
    Place.objects.bulk_update(places, ["extract"])
    return [box]


_FETCHERS: dict[str, Callable[[Bounds], list[Bounds]]] = {
    Service.WIKIPEDIA: _fetch_articles,
    Service.GEONAMES: _fetch_places,
    Service.EXTRACTS: _fetch_extracts,
}
