from collections.abc import Mapping

from django import template
from django.conf import settings
from django.template.context import RequestContext
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

from geo.places.atlas.addresses import Address, address_of
from geo.places.web.contact import contact
from geo.world.checks import visitors_obstacle
from search.common.geometry import Position, distance_m
from search.engine.weights import weights_state
from search.formats.files import printable_path
from search.models import PositionSource

register = template.Library()
register.filter("printable", printable_path)

Place = Mapping[str, float]


@register.simple_tag
def icon(name: str) -> str:
    sprite = static("frontend/images/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, view_name: str, icon_name: str, label: str, *also_under: str) -> str:
    """It is the current one on its own page, on those below it, and on those below `also_under`."""
    url, path = reverse(view_name), context.request.path
    current = _current(path == url or path.startswith(also_under if url == "/" else (url, *also_under)))
    return format_html('<a href="{}"{}>{}{}</a>', url, current, icon(icon_name), label)


@register.simple_tag(takes_context=True)
def section(context: RequestContext, view_name: str, label: str) -> str:
    url = reverse(view_name)
    return format_html('<a href="{}"{}>{}</a>', url, _current(context.request.path == url), label)


def _current(is_current: bool) -> str:
    return format_html(' aria-current="{}"', "page") if is_current else ""


@register.simple_tag
def origins() -> dict[str, str]:
    return {"": "No position", **dict(PositionSource.choices)}


@register.filter
def origin(position_source: str) -> str:
    return origins()[position_source]


@register.simple_tag(takes_context=True)
def weights_notice(context: RequestContext) -> str:
    state = weights_state()
    if state.ready:
        return ""
    # The cause can name folders on the server.
    for_visitors = "The recognition model is missing, so fewer places are found for now."
    message = state.message if context.request.user.is_authenticated else for_visitors
    return format_html('<p class="notice" id="weights">{}</p>', message)


@register.simple_tag(takes_context=True)
def check_offer(context: RequestContext) -> dict[str, bool]:
    allowed = not settings.VISEARCH_OFFLINE and (context.request.user.is_authenticated or not visitors_obstacle())
    return {"allowed": allowed, "needs_contact": allowed and not contact()}


@register.filter
def gigabytes(megabytes: float) -> str:
    return f"{megabytes / 1000:.1f}\N{NO-BREAK SPACE}GB"


@register.filter
def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def confidence(share: float) -> str:
    """Rounding must not claim certainty."""
    return percent(min(share, 0.99))


@register.filter
def metres(length_m: float) -> str:
    if round(length_m) < 1000:
        return f"{length_m:.0f}\N{NO-BREAK SPACE}m"
    return f"{length_m / 1000:,.{1 if length_m < 100_000 else 0}f}\N{NO-BREAK SPACE}km"


@register.filter
def rough_km(length_m: float) -> str:
    return f"{float(f'{length_m / 1000:.2g}'):,g}\N{NO-BREAK SPACE}km"


@register.filter
def bearing(degrees: float) -> str:
    points = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
    return f"{points[round(degrees / 45) % 8]} ({round(degrees) % 360}°)"


@register.filter
def distance_to(one: Place, other: Place) -> str:
    return metres(float(distance_m(*((place["latitude"], place["longitude"]) for place in (one, other)))))


@register.filter
def coordinates(place: Place) -> str:
    """In the form that maps accept when it is pasted."""
    return f"{place['latitude']:.5f}, {place['longitude']:.5f}"


@register.filter
def map_url(place: Place) -> str:
    return f"https://www.openstreetmap.org/?mlat={place['latitude']:.5f}&mlon={place['longitude']:.5f}&zoom=17"


@register.filter
def address(place: Place) -> Address | None:
    return address_of(Position(place["latitude"], place["longitude"]))
