"""Checking a guess: photos of its candidates join the collection, where the ordinary search can verify them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from geo.commons.sights import KIND, fetch_photos, sights_source
from geo.commons.tasks import give_contact
from geo.guess.guesses import Guess
from geo.models import AtlasPlace
from geo.places.web.client import require_online
from geo.places.web.contact import contact
from search.common.errors import UnreadableInput
from search.models import Job, collection_lock

PHOTOS_PER_CHECK = 36
FEWEST_PHOTOS = 2  # of each candidate. The rest go by their chances
MOST_PHOTOS = 6 * PHOTOS_PER_CHECK  # when many guesses are checked at once
MOST_SIGHTS = 48  # each takes three requests to list
BUDGET_PERIOD = timedelta(hours=24)
NO_CONTACT = (
    "Wikimedia gives photos only to those who say who is asking. Give your e-mail or web address as the contact, "
    "or set VISEARCH_CONTACT."
)


def shares_of(guesses: Iterable[Sequence[Guess]]) -> dict[int, int]:
    """How many photos to fetch of which sights, given each guess's candidates. The likeliest come first."""
    shares: dict[int, int] = {}
    chances: Counter[int] = Counter()
    for candidates in guesses:
        for sight, share in zip(candidates, _dealt([each.confidence for each in candidates]), strict=True):
            shares[sight.place_id] = max(share, shares.get(sight.place_id, 0))
            chances.update({sight.place_id: sight.confidence})
    chosen: dict[int, int] = {}
    for sight_id, _ in chances.most_common(MOST_SIGHTS):
        if sum(chosen.values()) + shares[sight_id] <= MOST_PHOTOS:
            chosen[sight_id] = shares[sight_id]
    return chosen


def _dealt(chances: list[float]) -> list[int]:
    """One check's photos, dealt as seats are by D'Hondt's rule."""
    extra = [0] * len(chances)
    for _ in range(PHOTOS_PER_CHECK - FEWEST_PHOTOS * len(chances) if chances else 0):
        extra[max(range(len(chances)), key=lambda at: (chances[at] / (extra[at] + 1), -extra[at]))] += 1
    return [FEWEST_PHOTOS + each for each in extra]


def visitors_obstacle(photos: int = PHOTOS_PER_CHECK) -> str | None:
    """Why a visitor may not fetch so many photos now."""
    source = sights_source()
    if not settings.VISEARCH_VISITOR_CHECKS or not contact() or (source and not source.public):
        return "Only curators can check a guess here."
    recent = Job.objects.filter(kind=KIND, params__visitor=True, created_at__gt=timezone.now() - BUDGET_PERIOD)
    wanted = [photos, *(params["cap"] for params in recent.values_list("params", flat=True))]
    if sum(math.ceil(each / PHOTOS_PER_CHECK) for each in wanted) > settings.VISEARCH_VISITOR_CHECKS:
        return "Visitors have used up today’s checks. Try again tomorrow."
    return None


def start_check(shares: dict[int, int], *, about: str, curator: bool, address: str = "", **params: Any) -> Job:
    """`about` is what the check is found by. A curator may give the contact `address`."""
    if running := Job.objects.unfinished().filter(kind=KIND, params__about=about).first():
        return running
    with collection_lock():  # so that two visitors cannot both take the last check
        if not curator and (obstacle := visitors_obstacle(sum(shares.values()))):
            raise PermissionDenied(obstacle)
        require_online("Wikimedia Commons")
        if not shares:
            raise UnreadableInput("There is no guess at a sight to check.")
        if curator and address:
            give_contact(address)
        if not contact():
            raise UnreadableInput(NO_CONTACT)
        first = AtlasPlace.objects.get(pk=next(iter(shares))).name
        title = f"Check {first}" + (f" and {len(shares) - 1} more" if len(shares) > 1 else "")
        return fetch_photos(shares, title=title, about=about, visitor=not curator, **params)


def latest_check(about: str) -> Job | None:
    return Job.objects.filter(kind=KIND, params__about=about).order_by("pk").last()


def sights_of(check: Job) -> list[AtlasPlace]:
    ids = [sight_id for sight_id, _ in check.params["quotas"]]
    return sorted(AtlasPlace.objects.filter(pk__in=ids), key=lambda sight: ids.index(sight.pk))
