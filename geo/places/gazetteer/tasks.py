"""When the gazetteer is filled: in the background under `serve`, or to the end on request."""

import time
from contextlib import closing, suppress
from functools import lru_cache
from threading import Thread

from django.conf import settings
from django.db import connection
from django.db.models import Count, Q
from filelock import Timeout

from geo.models import Coverage, Place
from geo.places.gazetteer.entries import names_added
from geo.places.gazetteer.filling import advance, due, plan_coverage, services
from geo.places.web.allowance import WINDOW_S, line
from geo.places.web.client import ServiceBusy, ServiceError, require_online
from search.common.progress import Progress, no_progress
from search.models import Revision


def fill_in_background() -> Thread | None:
    """Goes on until it is done or told to wait long. It is no job, so a slow service can never hold up a worker."""
    if not settings.VISEARCH_AUTO_GAZETTEER or settings.VISEARCH_OFFLINE:
        return None
    thread = Thread(target=_fill_quietly, name="gazetteer", daemon=True)
    thread.start()
    return thread


def _fill_quietly() -> None:
    with closing(connection), suppress(Timeout, ServiceBusy), line("filling").acquire(blocking=False):
        _fill_patiently(no_progress)


@lru_cache(maxsize=1)
def _plan_once(revision: int) -> None:
    plan_coverage()


def fill_now(progress: Progress = no_progress) -> None:
    """Waits out rate limits. Raises ServiceError if any area is left unfinished."""
    require_online("Wikipedia")
    plan_coverage()
    Coverage.objects.update(retry_at=None, error="")
    _fill_patiently(progress)
    if errors := problems():
        raise ServiceError(" ".join(errors))


def _fill_patiently(progress: Progress) -> None:
    """Waits for the allowance itself. A timer would come just too early for it every other time."""
    while True:
        _plan_once(Revision.current())
        try:
            _fill(progress)
            return
        except ServiceBusy as busy:
            if busy.seconds > 2 * WINDOW_S:
                raise
            time.sleep(busy.seconds)


def _fill(progress: Progress) -> None:
    """A busy service does not hold up the others; the shortest wait is raised at the end."""
    waits, named = [], False
    for service in services():
        try:
            while coverage := due(service).first():
                areas = Coverage.objects.filter(service=service)
                progress(f"Fetching {service}", areas.filter(done=True).count(), areas.count())
                finished = advance(coverage)
                named |= finished and service != Coverage.Service.EXTRACTS
        except ServiceBusy as busy:
            waits.append(busy)
    if named:
        names_added.send(None, progress=progress)
    if waits:
        raise min(waits, key=lambda busy: busy.seconds)


def problems() -> list[str]:
    return list(Coverage.objects.exclude(error="").values_list("error", flat=True).distinct())


def totals() -> dict[str, int]:
    places = Place.objects.aggregate(
        entries=Count("pk"), articles=Count("pk", ~Q(wiki="")), geonames=Count("pk", Q(geonames_id__gt=0))
    )
    return places | Coverage.objects.aggregate(
        areas=Count("pk", Q(service=Coverage.Service.WIKIPEDIA)), unfinished=Count("pk", Q(done=False))
    )
