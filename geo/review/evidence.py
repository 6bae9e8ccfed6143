"""The pieces of a proposal's `details`."""

from typing import Any

from geo.answer import Location
from search.models import PositionSource

MOST_MATCHES = 8


def match(photo_id: int, inliers: int | None, verified: bool) -> dict[str, Any]:
    return {"id": photo_id, "inliers": inliers, "verified": verified}


def place(location: Location) -> dict[str, Any]:
    return vars(location) | {"origin": PositionSource.ESTIMATE.value}
