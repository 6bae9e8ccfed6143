"""What a worker does: claim a job's next step or a batch of its items, do it, and record the result."""

import logging
import math
import os
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import takewhile
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from search.jobs.claims import FREE, MAX_CRASHES, claim, hand_back, holding, ready_jobs
from search.jobs.kinds import Batches, Later, Outcome, Step, steps_of
from search.jobs.records import count, note
from search.models.jobs import REFRESH, Job, JobItem, JobNote
from search.outages import RETRY_AFTER, WAITING_FOR_ROOM, is_disk_full, is_outage
from search.progress import Progress
from search.reading.errors import UnreadableInput
from search.reading.text import visible

logger = logging.getLogger(__name__)

_DATABASE_TROUBLE = (OperationalError, InterfaceError)  # says nothing about the work, which is tried again
_PROGRESS_EVERY_S = 0.25


def work() -> None:
    """Carry on until there is nothing left to claim."""
    job = None
    try:
        while job := ready_jobs().first():
            if job.items.exists():
                _run_batch(job)
            else:
                _run_step(job)
    except Exception as error:
        if not is_outage(error):
            raise
        logger.warning("%s (%s)", WAITING_FOR_ROOM if is_disk_full(error) else "The database is away", error)
        _give_back(job if is_disk_full(error) else None)


def _give_back(needs_room: Job | None) -> None:
    """Free this process's claims with no mark against the work, as soon as the database can be written to."""
    while True:
        try:
            with transaction.atomic():
                hand_back([os.getpid()])
                if needs_room:
                    due_at = timezone.now() + RETRY_AFTER
                    Job.objects.unfinished().filter(pk=needs_room.pk).update(stage=WAITING_FOR_ROOM, due_at=due_at)
            return
        except _DATABASE_TROUBLE:
            connection.close()
            time.sleep(0.5)


def _run_step(job: Job) -> None:
    token = claim(Job.objects.unfinished().filter(pk=job.pk, step=job.step), state=Job.State.RUNNING)
    held = Job.objects.filter(pk=job.pk, token=token)
    if token is None or (current := held.first()) is None:
        return
    with holding(held):
        try:
            _advance(current, held)
        except Later as later:
            held.update(**FREE, crashes=0, due_at=timezone.now() + timedelta(seconds=later.seconds))
        except _DATABASE_TROUBLE:
            raise
        except Exception as error:
            if is_outage(error):
                raise
            if held.exists():  # otherwise its source was removed under it
                _record_failure(current, held, _cause(error))


def _advance(job: Job, held: QuerySet[Job]) -> None:
    steps = steps_of(job.kind)
    if job.step >= len(steps):
        _finish(held, job.error)
        return
    step = steps[job.step]
    if job.crashes >= MAX_CRASHES:
        raise UnreadableInput(f"The worker died {job.crashes} times at this step. It may be short of memory.")
    held.update(stage=step.stage, done=0, total=0)
    if isinstance(step, Step):
        step.run(job, _reporter(held))
        _next_step(job, held)
    else:
        items = [JobItem(job=job, name=name, payload=payload) for name, payload in step.plan(job, _reporter(held))]
        with transaction.atomic():
            if _next_step(job, held, stage=step.stage, done=0, total=len(items)):
                JobItem.objects.bulk_create(items, batch_size=1000)


def _next_step(job: Job, held: QuerySet[Job], **changes: Any) -> bool:
    return bool(held.update(**FREE, crashes=0, step=job.step + 1, due_at=timezone.now(), **changes))


def _record_failure(job: Job, held: QuerySet[Job], cause: str) -> None:
    if job.kind == REFRESH:  # its other steps are still worth doing
        _next_step(job, held, error=job.error or cause)
    else:
        _finish(held, cause)


def _finish(held: QuerySet[Job], error: str) -> None:
    state = Job.State.FAILED if error else Job.State.DONE
    held.update(**FREE, state=state, error=error, stage="", finished_at=timezone.now())


def _reporter(held: QuerySet[Job]) -> Progress:
    reported_at, reported_stage = 0.0, ""

    def report(stage: str, done: int, total: int) -> None:
        nonlocal reported_at, reported_stage
        if stage != reported_stage or time.monotonic() - reported_at > _PROGRESS_EVERY_S:
            held.update(stage=stage, done=done, total=total)
            reported_at, reported_stage = time.monotonic(), stage

    return report


def _run_batch(job: Job) -> None:
    step = steps_of(job.kind)[job.step - 1]
    if not isinstance(step, Batches):  # the job has moved on since it was read
        return
    # Batches shrink towards the end, so that the workers finish together.
    size = max(1, min(step.size, math.ceil((job.total - job.done) / max(settings.VISEARCH_WORKERS, 1))))
    free = list(job.items.filter(token=None, job__step=job.step).order_by("pk")[:size])
    # An item that was held when a worker died goes alone, so that a second death can be blamed on it.
    items = list(takewhile(lambda item: not item.crashes, free)) or free[:1]
    if (token := claim(JobItem.objects.filter(pk__in=[item.pk for item in items]))) is None:
        return
    Job.objects.filter(pk=job.pk).update(due_at=timezone.now(), stage=step.stage)
    with holding(held := JobItem.objects.filter(token=token)):
        for item in held.order_by("pk"):
            if not _run_item(job, step, item):
                return
    if step.after_batch:
        step.after_batch()


def _run_item(job: Job, step: Batches, item: JobItem) -> bool:
    """False if the claim has been lost."""
    try:
        if item.crashes >= MAX_CRASHES:
            raise UnreadableInput(f"It was set aside: the worker died {item.crashes} times while working on it.")
        return _tick_off(job, item, step.work(job, item.payload))
    except _DATABASE_TROUBLE:
        raise
    except Exception as error:
        if is_outage(error):
            raise
        return _tick_off(job, item, partial(_note_failure, job, item, error))


def _tick_off(job: Job, item: JobItem, result: Outcome | Callable[[], Outcome]) -> bool:
    with transaction.atomic():
        if not JobItem.objects.filter(pk=item.pk, token=item.token).delete()[0]:
            return False
        count(job, result() if callable(result) else result, done=1)
    return True


def _note_failure(job: Job, item: JobItem, error: Exception) -> str:
    note(job, JobNote.Level.FAILED, item.name, _cause(error))
    return "failed"


def _cause(error: Exception) -> str:
    if isinstance(error, UnreadableInput):
        return str(error)
    logger.error("A job met an unexpected error", exc_info=error)
    return visible(f"{type(error).__name__}: {error}")
