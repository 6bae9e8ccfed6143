"""Who holds which work, and taking it back from workers that have died."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID, uuid4

import psutil
from django.db import DatabaseError, connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from search.common.outages import is_outage
from search.models.jobs import IMPORT, MEANINGS, REFRESH, Job, JobItem

logger = logging.getLogger(__name__)

HEARTBEAT_S = 10
LEASE = timedelta(seconds=90)
MAX_CRASHES = 3
REFRESH_PATIENCE = timedelta(minutes=30)  # how long a refresh holds back for imports, so as to be done only once
FREE: dict[str, Any] = {"token": None, "worker": "", "heartbeat_at": None}
_WAITING = Q(due_at__gt=F("turn_at"))


def ready_jobs() -> QuerySet[Job]:
    """Jobs with something to claim, the one that has waited longest first."""
    now = timezone.now()
    due = Q(due_at__lte=now) | ~_WAITING  # which holds whatever the clock says
    patient = Q(kind=REFRESH, state=Job.State.QUEUED, created_at__range=(now - REFRESH_PATIENCE, now))
    return _first_in_their_lanes().filter(due, ~(patient & _any_unfinished(IMPORT)))


@cache  # every turn asks, and Django takes longer to build this query than the database does to answer it
def _first_in_their_lanes() -> QuerySet[Job]:
    unfinished = Job.objects.unfinished().alias(lane=Coalesce("source", 0))
    ahead = unfinished.filter(kind=OuterRef("kind"), lane=OuterRef("lane"), pk__lt=OuterRef("pk"))
    items = JobItem.objects.filter(job=OuterRef("pk"))
    return (
        unfinished.filter(~Exists(ahead), Exists(items.filter(token=None)) | ~Exists(items), token=None)
        .exclude(Q(kind=MEANINGS) & _any_unfinished(IMPORT, REFRESH))
        .order_by("turn_at")
    )


@cache
def _any_unfinished(*kinds: str) -> Exists:
    return Exists(Job.objects.unfinished().filter(kind__in=kinds))


def next_turn(wait: timedelta = timedelta()) -> dict[str, Any]:
    """The changes that send a job to the back of the line."""
    now = timezone.now()
    return {"turn_at": now, "due_at": now + wait}


def claim(rows: QuerySet[Job] | QuerySet[JobItem], **changes: Any) -> UUID | None:
    """Take whichever of these rows are free, in one statement. None if another worker was quicker."""
    token = uuid4()
    taken = rows.filter(token=None).update(
        token=token, worker=_name(os.getpid()), heartbeat_at=timezone.now(), **changes
    )
    return token if taken else None


@contextmanager
def holding(rows: QuerySet[Job] | QuerySet[JobItem]) -> Iterator[None]:
    """Keep a claim alive for as long as the work takes."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_S):
            try:
                rows.update(heartbeat_at=timezone.now())
            except DatabaseError as error:
                logger.warning("A heartbeat was missed: %s", error)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    except Exception as error:
        if not is_outage(error):
            rows.update(**FREE, crashes=F("crashes") + 1)
        raise
    finally:
        finished.set()


def follow_clock() -> None:
    """Waits and leases that began in the future, since the clock has been set back, begin now."""
    now = timezone.now()
    for job in Job.objects.unfinished().filter(_WAITING, turn_at__gt=now):
        Job.objects.filter(pk=job.pk, turn_at=job.turn_at).update(**next_turn(job.due_at - job.turn_at))
    for held in _held():
        if (ahead := held.filter(heartbeat_at__gt=now)).exists():  # asked first, since writing takes SQLite's lock
            ahead.update(heartbeat_at=now)


def release_abandoned() -> None:
    """Free the work of workers that have gone silent or, on this machine, are known to be dead."""
    silent_since = timezone.now() - LEASE
    for held in _held():
        for token, worker, heartbeat_at in set(held.values_list("token", "worker", "heartbeat_at")):
            if heartbeat_at is None or heartbeat_at < silent_since or _is_dead(worker):
                held.filter(token=token).update(**FREE, crashes=F("crashes") + 1)


def hand_back() -> None:
    """Free this process's work, with no mark against it."""
    for held in _held():
        held.filter(worker=_name(os.getpid())).update(**FREE)


def is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _held() -> tuple[QuerySet[Job], QuerySet[JobItem]]:
    return Job.objects.unfinished().filter(token__isnull=False), JobItem.objects.filter(token__isnull=False)


def _name(pid: int) -> str:
    return f"{pid}@{socket.gethostname()}"


def _is_dead(worker: str) -> bool:
    pid = int(worker.partition("@")[0])
    return worker == _name(pid) and not is_running(pid)
