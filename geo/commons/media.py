"""Downloading from Wikimedia's media hosts, and from nowhere else."""

from django.conf import settings

from geo.web.client import Lane, Service, check_status, get
from geo.web.errors import ServiceError

MAX_REDIRECTS = 3

_MEDIA = Service(name="Wikimedia's media server", url="", allowance="media", per_minute=None, lane=Lane.IMPORT)


def download(url: str) -> bytes:
    address = checked_address(url)
    for _ in range(MAX_REDIRECTS + 1):
        reply = get(_MEDIA, address)
        if reply.status // 100 != 3 or "location" not in reply.headers:
            check_status(_MEDIA, reply)
            return reply.body
        address = checked_address(reply.headers["location"], base=address)
    raise ServiceError("Its address keeps redirecting.")


def checked_address(url: str, *, base: str = "https://commons.wikimedia.org/") -> str:
    """Read by the parser that will send it, so that the two cannot disagree about the host."""
    import httpx

    try:
        address = httpx.URL(base).join(url)
        origin = address.scheme, address.host, address.port
    except (httpx.InvalidURL, ValueError) as error:
        raise ServiceError(f"Its address cannot be read ({error}).") from error
    allowed = {(own.scheme, own.host, own.port) for own in map(httpx.URL, settings.VISEARCH_COMMONS_MEDIA)}
    if address.userinfo or origin not in allowed:
        where = f"{address.scheme}://{address.netloc.decode()}"
        raise ServiceError(f"It is not downloaded, because {where} is not one of Wikimedia's media hosts.")
    return str(address)
