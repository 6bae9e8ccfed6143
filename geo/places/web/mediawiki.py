"""Queries to Wikipedia and Wikimedia Commons."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from django.conf import settings

from geo.common.bounds import Bounds
from geo.places.web.allowance import WINDOW_S
from geo.places.web.client import (
    Lane,
    Service,
    ServiceDown,
    ServiceError,
    back_off,
    check_status,
    get_json,
    retry_after,
)
from geo.places.web.contact import contact
from search.common.geometry import Position
from search.formats.coordinates import number_or_nan, position_or_none
from search.formats.text import tidy

GEOSEARCH_LIMIT = 500
NEARLY_FULL = 450  # deleted pages are dropped after the limit is applied, so a full reply can be short
SMALLEST_SLOW_M2 = 1e6  # if a smaller box times out, the service is to blame
MAX_LAG_S = 5
MAX_CONTINUATIONS = 50

Params = Mapping[str, str | int | float]
Page = dict[str, Any]

_PASSING_ERRORS = ("readonly", "internal_api_error", "cirrussearch-", "geodata-search-backend")


class Hit(NamedTuple):
    page_id: int
    title: str
    position: Position
    type: str


class BoxSearch(NamedTuple):
    hits: list[Hit]
    full: bool  # the box may hold more


def wikipedia(lane: Lane, *, patience_s: float = 0) -> Service:
    url = settings.VISEARCH_WIKIPEDIA_URL.replace("{language}", settings.VISEARCH_LANGUAGE)
    return _wikimedia("Wikipedia", url, lane, patience_s)


def commons(lane: Lane, *, patience_s: float = 0) -> Service:
    return _wikimedia("Wikimedia Commons", settings.VISEARCH_COMMONS_URL, lane, patience_s)


def _wikimedia(name: str, url: str, lane: Lane, patience_s: float) -> Service:
    return Service(
        name=name,
        url=url,
        allowance="wikimedia",
        per_minute=200 if contact() else 10,
        lane=lane,
        patience_s=patience_s,
        wants_contact=True,
    )


def geosearch(service: Service, box: Bounds, **params: str | int) -> BoxSearch:
    corners = "|".join(f"{side:.7f}" for side in (box.north, box.west, box.south, box.east))
    asked = {"list": "geosearch", "gsbbox": corners, "gslimit": GEOSEARCH_LIMIT, "gsprop": "type", **params}
    body = _ask(service, {**asked, "errorformat": "plaintext"})  # only then do warnings have codes
    found = body.get("query", {}).get("geosearch", [])
    timed_out = "geodata-search-timeout" in str(body.get("warnings"))
    if timed_out and box.area_m2 < SMALLEST_SLOW_M2:
        raise ServiceDown(f"{service.name}'s search by position is timing out. Try again later.")
    hits = [
        Hit(hit["pageid"], tidy(hit["title"]), position, hit.get("type") or "")
        for hit in found
        if (position := position_of(hit))
    ]
    return BoxSearch(hits, timed_out or len(found) >= NEARLY_FULL)


def position_of(point: Mapping[str, Any]) -> Position | None:
    if point.get("globe", "earth") != "earth":
        return None
    return position_or_none(number_or_nan(point.get("lat")), number_or_nan(point.get("lon")))


def pages(service: Service, params: Params) -> dict[str, Page]:
    """One batch of pages, with all their properties, by title: also by the title that was asked for."""
    merged: dict[str, Page] = {}
    renamed: dict[str, str] = {}
    continuation: Params = {}
    for _ in range(MAX_CONTINUATIONS):
        body = _ask(service, {**params, **continuation})
        query = body.get("query", {})
        for page in query.get("pages", []):
            _merge(merged.setdefault(page.get("title", str(page.get("pageid"))), {}), page)
        renamed |= {change["from"]: change["to"] for change in query.get("normalized", []) + query.get("redirects", [])}
        continuation = body.get("continue", {})
        # `iistart` only walks through the older versions of a lone file.
        if "batchcomplete" in body or not continuation.keys() - {"continue", "iistart"}:
            final = {old: renamed.get(new, new) for old, new in renamed.items()}
            return merged | {old: merged[new] for old, new in final.items() if new in merged}
        service = replace(service, patience_s=max(service.patience_s, WINDOW_S))  # giving up now would waste the start
    raise ServiceDown(f"{service.name} keeps continuing one reply.")


def _merge(page: Page, more: Page) -> None:
    for name, value in more.items():
        if name == "coordinates":
            page.setdefault(name, []).extend(value)
        else:
            page.setdefault(name, value)


def _ask(service: Service, params: Params) -> dict[str, Any]:
    lag = {} if service.lane is Lane.PERSON else {"maxlag": MAX_LAG_S}
    body, reply = get_json(service, {"action": "query", "format": "json", "formatversion": 2, **lag, **params})
    error = body.get("error") or next(iter(body.get("errors", [])), None)
    if not isinstance(error, dict):
        check_status(service, reply)
        return body
    code = str(error.get("code"))
    if code in ("maxlag", "ratelimited"):
        back_off(service, max(retry_after(reply), MAX_LAG_S))
    failure = ServiceDown if code.startswith(_PASSING_ERRORS) else ServiceError
    raise failure(tidy(f"{service.name} refused: {error.get('info') or error.get('text') or ''} ({code})"))
