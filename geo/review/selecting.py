"""Finding the photos that a curator wants to work on."""

from datetime import UTC, date, datetime, time

from django.db.models import Q, QuerySet, TextChoices

from geo.models import Proposal
from search.models import Photo, PhotoFile

MOST_SELECTED = 5000
NO_POSITION = "none"


class State(TextChoices):
    WAITING = "waiting", "In the queue"
    CORRECTED = "corrected", "Corrected"
    PUBLIC = "public"
    PRIVATE = "private"


def filtered_photos(
    *,
    position: str | None = None,
    source: int | None = None,
    taken_from: date | None = None,
    taken_to: date | None = None,
    state: str | None = None,
) -> QuerySet[Photo]:
    """`position` is an origin or NO_POSITION. The dates are inclusive, in UTC."""
    photos = Photo.objects.all()
    if position:
        photos = photos.filter(Q(latitude=None) if position == NO_POSITION else Q(position_source=position))
    if source:
        photos = photos.filter(pk__in=PhotoFile.objects.filter(source=source).values("photo"))
    if taken_from:
        photos = photos.filter(taken__gte=datetime.combine(taken_from, time.min, UTC))
    if taken_to:
        photos = photos.filter(taken__lte=datetime.combine(taken_to, time.max, UTC))
    states = {
        State.WAITING.value: Q(pk__in=Proposal.objects.values("photo")),
        State.CORRECTED.value: ~Q(corrections={}),
        State.PUBLIC.value: Q(public=True),
        State.PRIVATE.value: Q(public=False),
    }
    return photos.filter(states[state]) if state else photos
