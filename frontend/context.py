from django.conf import settings
from django.http import HttpRequest


def tile_url() -> str:
    """Empty when the map must ask for no tiles."""
    return "" if settings.VISEARCH_OFFLINE else str(settings.VISEARCH_TILE_URL)


def site(request: HttpRequest) -> dict[str, str]:
    return {"tile_url": tile_url()}
