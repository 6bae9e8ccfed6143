"""The area that a catalogue means when it gives a photo's place by name. It narrows a search, and is no position."""

from anyascii import anyascii

from geo.common.bounds import Bounds, in_view
from geo.places.atlas.finding import find_places
from search.common.geometry import Area, distance_m
from search.models import Photo

MARGIN_M = 3_000  # a view of a place may be taken from outside it
MOST_NAMES = 6


def stated_area(place: str) -> Area | None:
    """For `Photo.place`, such as "High Street, Oxford, England": the narrowest part that the atlas knows.

    Of namesakes, it is the best known one where the collection has photos. None if there is no such place: the name
    is then likely that of a village or a street that the atlas lacks, and must not hide the right answer.
    """
    area = None
    for name in reversed(place.split(",")[-MOST_NAMES:]):
        area = next((each for each in _namesakes(name.strip()) if _narrows(each, area) and _has_photos(each)), area)
    return area


def stated_hint(photo: Photo, *, public_only: bool) -> Area | None:
    """Where to search for a photo that has no position. Only curators may learn what its catalogue says."""
    return None if public_only or photo.position else stated_area(photo.place)


def _namesakes(name: str) -> list[Area]:
    """Places with just that name or alias, and not those whose names only hold it."""
    plain = anyascii(name).casefold()
    found = ((anyascii(place.name).casefold(), place) for place in (find_places(name) if name else ()))
    return [
        Area(place.area.centre, place.radius_m + MARGIN_M) for own, place in found if own == plain or plain not in own
    ]


def _narrows(area: Area, wider: Area | None) -> bool:
    if wider is None:
        return True
    return area.radius_m <= wider.radius_m and bool(distance_m(area.centre, wider.centre) <= 2 * wider.radius_m)


def _has_photos(area: Area) -> bool:
    return in_view(Photo.objects.all(), Bounds.around(area)).exists()
