"""Asking Celery to give a job its next turn.

A message names the job and the turn, and is dropped if that turn has been taken. So one may be lost or sent twice, and
each job has one that counts: the queue then serves the jobs in rotation.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction

from search.common.outages import WorkerError
from search.jobs.claims import follow_clock, ready_jobs, release_abandoned
from search.models import Job

logger = logging.getLogger(__name__)

_FULL_QUEUE = 20  # a sweep adds nothing to a longer one, so it stays short while workers are busy or absent
_silent = ContextVar("silent", default=False)


def send(jobs: Iterable[Job], task_of: Callable[[Job], str] = lambda job: job.kind) -> None:
    """Raises WorkerError if the broker is away."""
    for job in jobs:
        from search.jobs.broker import app, connected

        with connected() as connection:
            app.send_task(task_of(job), [job.pk, job.turn_at], connection=connection, retry=False)


def send_on_commit(jobs: Iterable[Job], task_of: Callable[[Job], str] = lambda job: job.kind) -> None:
    """A query is not run until then."""

    def attempt() -> None:
        try:
            send(jobs, task_of)
        except WorkerError as error:
            logger.warning("Work will begin later. %s", error)

    if not _silent.get():
        transaction.on_commit(attempt, robust=True)


@contextmanager
def without_messages() -> Iterator[None]:
    """For a caller that sees its jobs through itself."""
    before = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(before)


def sweep() -> None:
    """Send again for jobs whose worker died, whose wait is over, or whose message was lost."""
    from search.jobs.broker import purge_delivered, queue_length

    follow_clock()
    release_abandoned()
    send(ready_jobs()[: max(_FULL_QUEUE - queue_length(), 0)])
    purge_delivered()
