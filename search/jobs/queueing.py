"""Queueing a job, asking Celery to give it its next turn, and writing down what it did.

A message names the job and the turn, and is dropped if that turn has been taken. So one may be lost or sent twice, and
each job has one that counts: the queue then serves the jobs in rotation.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import transaction

from search.common.outages import WorkerError
from search.jobs.claims import follow_clock, ready_jobs, release_abandoned
from search.models import Job, Source
from search.models.jobs import REFRESH, JobNote

logger = logging.getLogger(__name__)
_FULL_QUEUE = 20  # a sweep adds nothing to a longer one, so it stays short while workers are busy or absent
_silent = ContextVar("silent", default=False)


def enqueue(kind: str, *, title: str, source: Source | None = None, params: dict[str, Any] | None = None) -> Job:
    """A job that has not started yet will see whatever a second one would, so it is reused."""
    wanted = {"kind": kind, "source": source, "params": params or {}}
    job = Job.objects.filter(state=Job.State.QUEUED, **wanted).first() or Job.objects.create(title=title, **wanted)
    send_on_commit(ready_jobs().filter(pk=job.pk))
    return job


def request_refresh() -> Job:
    return enqueue(REFRESH, title="Refresh")


def request_mending() -> Job:
    """A refresh that first reads all that is derived, and makes again what is damaged."""
    return enqueue(REFRESH, title="Refresh", params={"mend": True})


def is_mending(job: Job) -> bool:
    return bool(job.params.get("mend"))


def note(job: Job, level: str, file: str, cause: str) -> None:
    JobNote.objects.create(job=job, level=level, file=file, cause=cause)


def count(job: Job, outcome: str | None, number: int = 1, *, done: int = 0) -> None:
    """Add to one of the job's counts, and to its progress. Many workers may do so at once."""
    with transaction.atomic(savepoint=False):
        row = Job.objects.filter(pk=job.pk)
        for counts, so_far in row.select_for_update(no_key=True).values_list("counts", "done"):
            if outcome and number:
                counts[outcome] = counts.get(outcome, 0) + number
            row.update(counts=counts, done=so_far + done)
            job.counts = counts


def send(jobs: Iterable[Job], task_of: Callable[[Job], str] = lambda job: job.kind) -> None:
    """Raises WorkerError if the broker is away."""
    for job in jobs:
        from search.jobs.broker import app, connected

        with connected() as connection:
            app.send_task(task_of(job), [job.pk, job.turn_at], connection=connection, retry=False)


def send_on_commit(jobs: Iterable[Job], task_of: Callable[[Job], str] = lambda job: job.kind) -> None:
    """Sends once the transaction has been committed. If `jobs` is a query set, it is read only then."""

    def attempt() -> None:
        try:
            send(jobs, task_of)
        except WorkerError as error:
            logger.warning("Work will begin later. %s", error)

    if not _silent.get():
        transaction.on_commit(attempt, robust=True)


@contextmanager
def without_messages() -> Iterator[None]:
    """Jobs that are queued in this block wake no worker. The caller must see that they are run."""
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
