"""Downloading from Wikimedia's media hosts, and from nowhere else."""

from django.conf import settings

from geo.places.web.client import Lane, Service, ServiceBusy, ServiceError, check_status, get, retry_after
from geo.places.web.contact import contact

MAX_REDIRECTS = 3


class FileRefused(ServiceBusy):
    """A 429, which may be about this file alone: one that cannot be scaled gets it for an hour."""


def media_server() -> Service:
    return Service(
        name="Wikimedia's media server",
        url="",
        allowance="media" if contact() else "media-without-contact",  # so that giving one ends the wait
        per_minute=None,
        lane=Lane.IMPORT,
        wants_contact=True,
        refuses_single_files=True,
    )


def download(url: str) -> bytes:
    address, server = checked_address(url), media_server()
    for _ in range(MAX_REDIRECTS + 1):
        reply = get(server, address)
        if reply.status == 429:
            raise FileRefused(server.name, retry_after(reply), server.advice)
        if reply.status // 100 != 3 or "location" not in reply.headers:
            check_status(server, reply)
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
