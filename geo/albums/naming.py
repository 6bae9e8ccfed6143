"""A name for an album that was given none, such as "Lund, 1 June 2024"."""

from collections import Counter
from datetime import date

from geo.albums.placing import Trip
from geo.places.atlas.addresses import address_of

MOST_PHOTOS = 25  # are looked up


def name_of(trip: Trip) -> str:
    """Empty while nothing has a place or a time."""
    days = sorted(moment.date() for photo in trip.photos if (moment := trip.local_time(photo)))
    return ", ".join(filter(None, (_place(trip), _span(days[0], days[-1]) if days else "")))


def _place(trip: Trip) -> str:
    """The one or two towns of most photos, or else the landmark."""
    sure = [photo for photo in trip.photos if photo.accepted or photo.acceptable]
    positions = [photo.placement.position for photo in sure if photo.placement]
    addresses = map(address_of, positions[:: len(positions) // MOST_PHOTOS + 1])
    towns = Counter(address.town for address in addresses if address)
    landmarks = Counter(photo.shot.landmark for photo in sure if photo.shot.landmark)
    return " and ".join(name for name, _ in towns.most_common(2) or landmarks.most_common(1))


def _span(first: date, last: date) -> str:
    end = f"{last.day} {last:%B %Y}"
    if first == last:
        return end
    if (first.year, first.month) == (last.year, last.month):
        return f"{first.day}–{end}"
    return f"{first.day} {first:%B}{f' {first.year}' * (first.year != last.year)} – {end}"
