"""Which photos are wanted, and in what order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time
from itertools import islice
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices

from geo.common.bounds import Bounds, in_view
from geo.models import Proposal
from search.collection.caching import photo_totals
from search.collection.words import photos_with_words
from search.common.chunks import CHUNK, id_list
from search.common.errors import UnreadableInput
from search.formats.terms import Fit
from search.models import Photo, PhotoFile, PhotoMeaning, PositionSource
from search.models.photos import PhotoQuerySet

MOST_CHARACTERS = 200
MOST_COUNTED = 200  # counting every photo with a common word would take longer as the collection grows
NO_POSITION = "none"
POSITION_CHOICES = [(NO_POSITION, "No position"), *PositionSource.choices]
_NUMBERED = re.compile(r"\S*\d\S*")


class State(TextChoices):
    WAITING = "waiting", "In the queue"
    CORRECTED = "corrected", "Corrected"
    PUBLIC = "public"
    PRIVATE = "private"


class Order(TextChoices):
    OLDEST = "oldest", "Oldest first"
    LATEST = "latest", "Latest first"


class Page(NamedTuple):
    photos: list[Photo]
    by_looks: set[int]  # found by what they show, and not by their words
    total: int
    is_exact: bool  # if not, there are at least `total`


@dataclass(frozen=True, kw_only=True)
class PhotoFilter:
    """A photo must pass every part that is given."""

    public_only: bool
    words: str = ""
    looks: bool = True  # whether words also find what photos show, where the world is installed
    year_from: int | None = None  # a photo passes if its date may lie in these years
    year_to: int | None = None
    source: int | None = None
    view: Bounds | None = None
    among: tuple[int, ...] | None = None  # in the order wanted, such as a picture's matches
    has_position: bool | None = None
    position: str | None = None  # an origin, or NO_POSITION
    taken_from: date | None = None  # inclusive, in UTC
    taken_to: date | None = None
    state: str | None = None  # for curators
    order: str | None = None  # by date; otherwise the best come first, and then the last added

    def __post_init__(self) -> None:
        years = [year for year in (self.year_from, self.year_to) if year is not None]
        if len(self.words) > MOST_CHARACTERS:
            raise UnreadableInput(f"Search for at most {MOST_CHARACTERS} characters.")
        if not all(MINYEAR <= year <= MAXYEAR for year in years):
            raise UnreadableInput(f"A year must be from {MINYEAR} to {MAXYEAR}.")
        if self.order and self.order not in Order.values:
            raise UnreadableInput(f"The order must be {' or '.join(Order.values)}.")
        if years != sorted(years):
            raise UnreadableInput(f"The first year, {years[0]}, is after the last, {years[1]}.")

    @property
    def is_ranked(self) -> bool:
        return bool(self.words or self.order) or self.among is not None

    @property
    def passes_all(self) -> bool:
        return self == PhotoFilter(public_only=self.public_only, looks=self.looks, order=self.order)

    def count(self) -> int:
        return photo_totals(public_only=self.public_only)["photos"] if self.passes_all else self.photos().count()

    def photos(self) -> QuerySet[Photo]:
        """All that pass, in no order."""
        passing = self._apart_from_words()
        return passing.filter(pk__in=id_list(self._with_words(None))) if self.words else passing

    def ascending_ids(self) -> list[int]:
        return sorted(self._with_words(None) if self.words else self.photos().values_list("pk", flat=True))

    def ids(self, most: int | None = None) -> list[int]:
        return list(self.ranked(most))

    def page(self, offset: int, limit: int) -> Page:
        most = max(MOST_COUNTED, offset + limit) + 1
        ranked = self.ranked(most)
        ids = list(ranked)[offset : offset + limit]
        photos = Photo.objects.visible(self.public_only).in_bulk(ids)
        by_looks = {pk for pk in ids if ranked[pk]}
        total, is_exact = (len(ranked), len(ranked) < most) if self.words else (self.count(), True)
        return Page([photos[pk] for pk in ids if pk in photos], by_looks, total, is_exact)

    def ranked(self, most: int | None) -> dict[int, bool]:
        """Ids in order, each with whether it was found by its looks."""
        in_own_order = not self.order and self.among is None
        found = self._with_words(most if in_own_order else None) if self.words else {}
        if self.words and in_own_order:
            return found
        passing = self._apart_from_words()
        passing = passing.filter(pk__in=id_list(found)) if self.words else passing
        ids = passing.values_list("pk", flat=True)
        if self.order:
            ranked = list(passing.by_date(newest_first=self.order == Order.LATEST).values_list("pk", flat=True)[:most])
        elif self.among is not None:
            ranked = sorted(ids, key=self.among.index)[:most]
        else:
            ranked = list(ids.order_by("-pk")[:most])
        return {pk: found.get(pk, False) for pk in ranked}

    def _with_words(self, most: int | None) -> dict[int, bool]:
        passing = self._apart_from_words()
        said = photos_with_words(passing, self.words, public_only=self.public_only, most=most, among=self.among)
        found = dict.fromkeys(said, False)
        if self.looks and len(found) != most and PhotoMeaning.objects.exists():
            unseen = (pk for pk in self._showing(passing) if pk not in found)
            found |= dict.fromkeys(list(islice(unseen, most and most - len(found))), True)
        return found

    def _showing(self, passing: QuerySet[Photo]) -> Iterator[int]:
        """Years and shelf marks cannot be seen, so they must be among the photo's words."""
        from geo.find.looks import photos_showing  # loads the model

        subject, numbers = _NUMBERED.sub("", self.words).strip(), " ".join(_NUMBERED.findall(self.words))
        best = photos_showing(subject)
        for start in range(0, len(best), CHUNK):
            chunk = best[start : start + CHUNK]
            photos = passing.filter(pk__in=id_list(chunk))
            if numbers:
                kept = set(photos_with_words(photos, numbers, public_only=self.public_only, fits=[Fit.LOOSE]))
            else:
                kept = set(photos.values_list("pk", flat=True))
            yield from filter(kept.__contains__, chunk)

    def _apart_from_words(self) -> PhotoQuerySet:
        photos = Photo.objects.visible(self.public_only)
        if self.year_from:
            photos = photos.filter(date_last__gte=date(self.year_from, 1, 1))
        if self.year_to:
            photos = photos.filter(date_first__lte=date(self.year_to, 12, 31))
        if self.source:
            files = PhotoFile.objects.filter(photo=OuterRef("pk"), source=self.source)
            photos = photos.filter(Exists(files.filter(source__public=True) if self.public_only else files))
        if self.among is not None:
            photos = photos.filter(pk__in=id_list(self.among))
        if self.has_position is not None:
            photos = photos.filter(latitude__isnull=not self.has_position)
        if origin := self.position:
            photos = photos.filter(Q(latitude=None) if origin == NO_POSITION else Q(position_source=origin))
        if self.taken_from:
            photos = photos.filter(taken__gte=datetime.combine(self.taken_from, time.min, UTC))
        if self.taken_to:
            photos = photos.filter(taken__lte=datetime.combine(self.taken_to, time.max, UTC))
        if self.state and not self.public_only:
            states = {
                State.WAITING.value: Q(pk__in=Proposal.objects.values("photo")),
                State.CORRECTED.value: ~Q(corrections={}),
                State.PUBLIC.value: Q(public=True),
                State.PRIVATE.value: Q(public=False),
            }
            photos = photos.filter(states[self.state])
        return in_view(photos, self.view) if self.view else photos


def year_span(*, public_only: bool) -> tuple[int, int] | None:
    """The years of the oldest and the latest photo, if any is dated."""
    years = Photo.objects.visible(public_only).filter(year__isnull=False).values_list("year", flat=True)
    first, last = years.order_by("year").first(), years.order_by("-year").first()
    return (first, last) if first and last else None
