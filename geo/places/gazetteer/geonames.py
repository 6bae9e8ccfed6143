"""GeoNames' web service."""

import math
from typing import Any

from django.conf import settings

from geo.common.bounds import Bounds
from geo.places.gazetteer.entries import Entry
from geo.places.web.client import Lane, Service, ServiceDown, ServiceError, back_off, check_status, get_json
from search.formats.coordinates import number_or_nan, position_or_none
from search.formats.text import tidy

MAX_ROWS = 500

_NOTHING_FOUND = 15
_WAIT_S = {18: 86_400, 19: 3600, 20: 86_400}  # by the code for spent credits
_PASSING_ERRORS = (13, 22)


def places_in(box: Bounds) -> tuple[list[Entry], bool]:
    """The places in the circle round the box, and whether it holds more."""
    # A call costs 4 of a day's 10,000 credits. The gazetteer's share of this is one call a minute.
    service = Service(
        name="GeoNames", url=settings.VISEARCH_GEONAMES_URL, allowance="geonames", per_minute=4, lane=Lane.GAZETTEER
    )
    circle = {"lat": f"{box.centre.latitude:.5f}", "lng": f"{box.centre.longitude:.5f}"}
    circle["radius"] = f"{math.hypot(*box.size_m) / 2000:.2f}"
    asked: dict[str, str | int] = {
        "maxRows": MAX_ROWS,
        "lang": settings.VISEARCH_LANGUAGE,
        "username": settings.VISEARCH_GEONAMES_USER,
    }
    body, reply = get_json(service, {**circle, **asked})
    if not isinstance(status := body.get("status"), dict):
        check_status(service, reply)
    elif (code := status.get("value")) in _WAIT_S:
        back_off(service, _WAIT_S[code])
    elif code != _NOTHING_FOUND:
        failure = ServiceDown if code in _PASSING_ERRORS else ServiceError
        raise failure(tidy(f"GeoNames refused: {status.get('message')} ({code})"))
    found = body.get("geonames", [])
    return [entry for place in found if (entry := _entry(place))], len(found) >= MAX_ROWS


def _entry(place: dict[str, Any]) -> Entry | None:
    position = position_or_none(number_or_nan(place.get("lat")), number_or_nan(place.get("lng")))
    if not position or not place.get("name"):
        return None
    kind = f"{place.get('fcl', '')}.{place.get('fcode', '')}"
    local_name = tidy(place.get("toponymName", ""))
    return Entry(tidy(place["name"]), *position, geonames_id=int(place["geonameId"]), kind=kind, aliases=local_name)
