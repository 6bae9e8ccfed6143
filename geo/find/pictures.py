"""The photos that show what a picture shows, for a filter's `among`."""

from search.engine.looking import is_detail
from search.engine.searching import search
from search.formats.decode import decode

MOST_MATCHES = 300


def photos_like(data: bytes, *, public_only: bool) -> tuple[int, ...]:
    """Best first: those that match it or match one of its matches. Mere look-alikes are left out."""
    decoded = decode(data)
    found = search(decoded.pixels, top=MOST_MATCHES, public_only=public_only, detail=is_detail(decoded))
    return tuple(each.photo_id for each in found.ranking if each.verified or each.via is not None)
