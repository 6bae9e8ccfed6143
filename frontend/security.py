"""The Content-Security-Policy: nothing inline, and nothing from elsewhere but map tiles."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse

from frontend.context import tile_url
from search.ops.serving.admission import Handler


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.get("Content-Type", "").startswith("text/html"):
            response.headers.setdefault("Content-Security-Policy", _policy())
        return response

    return middleware


def _policy() -> str:
    tiles = urlsplit(tile_url())
    tile_origin = f" {tiles.scheme or 'https'}://{tiles.netloc.replace('{s}', '*')}" if tiles.netloc else ""
    return (
        f"default-src 'self'; img-src 'self' blob: data:{tile_origin}; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
