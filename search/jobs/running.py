"""What a worker does: claim a job's next step or a batch of its items, do it, and record the result."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from search.common.errors import UnreadableInput
from search.common.outages import RETRY_AFTER, WAITING_FOR_ROOM, is_disk_full, is_outage
from search.common.progress import Progress
from search.formats.text import visible
from search.jobs.claims import FREE, MAX_CRASHES, claim, hand_back, holding, next_turn, ready_jobs
from search.jobs.kinds import Batches, Later, Result, Step, steps_of
from search.jobs.queueing import count, note, send_on_commit, without_messages
from search.models.jobs import REFRESH, Job, JobItem, JobNote
from search.vision.threads import using_cores

logger = logging.getLogger(__name__)

_DATABASE_TROUBLE = (OperationalError, InterfaceError)  # says nothing about the work, which is tried again
_PROGRESS_EVERY_S = 0.25
_BRIEF_TURN_S = 0.25

Results = dict[JobItem, Result]


def work() -> None:
    """Do all that is ready in this process, with no broker."""
    with without_messages():
        while job := ready_jobs().first():
            take_turn(job.pk, job.turn_at)


def take_turn(job_id: int, turn_at: datetime) -> None:
    """Do one batch of a job, or a step and the brief ones after it, unless this turn has been taken already."""
    try:
        if (job := ready_jobs().filter(pk=job_id, turn_at=turn_at).first()) is None:
            return
        if job.items.exists():
            _run_batch(job)
            if job.items.exists():  # whoever finishes them passes the job on
                return
        else:
            _run_steps(job)
        _pass_on(Q(kind=job.kind, source=job.source_id) | Q(kind=REFRESH))  # itself, or what waited for it
    except Exception as error:
        if not is_outage(error):
            raise
        logger.warning("%s (%s)", WAITING_FOR_ROOM if is_disk_full(error) else "The database is away", error)
        _give_back([job_id] if is_disk_full(error) else [])


def _pass_on(jobs: Q) -> None:
    send_on_commit(ready_jobs().filter(jobs), _task_of)


def _task_of(job: Job) -> str:
    at = job.step - 1 if job.items.exists() else job.step
    return next((step.task for step in steps_of(job.kind)[at:]), "") or job.kind


def _give_back(needing_room: list[int]) -> None:
    """Free this process's claims with no mark against the work, as soon as the database can be written to."""
    while True:
        try:
            with transaction.atomic():
                hand_back()
                waiting = Job.objects.unfinished().filter(pk__in=needing_room)
                waiting.update(stage=WAITING_FOR_ROOM, **next_turn(RETRY_AFTER))
            return
        except _DATABASE_TROUBLE:
            connection.close()
            time.sleep(0.5)


def _run_steps(job: Job) -> None:
    """Most steps of a refresh find nothing to do, in less time than a message takes."""
    began = time.monotonic()
    _run_step(job)
    while _follows_on(job) and time.monotonic() - began < _BRIEF_TURN_S:
        later = ready_jobs().filter(pk=job.pk, step=job.step + 1).first()
        if later is None or later.items.exists():
            return
        _run_step(job := later)


def _follows_on(job: Job) -> bool:
    """Whether what comes after its step, which may be its end, has no task of its own."""
    return not any(step.task for step in steps_of(job.kind)[job.step + 1 : job.step + 2])


def _run_step(job: Job) -> None:
    token = claim(Job.objects.unfinished().filter(pk=job.pk, step=job.step), state=Job.State.RUNNING)
    held = Job.objects.filter(pk=job.pk, token=token)
    if token is None or (current := held.first()) is None:
        return
    with holding(held):
        try:
            _advance(current, held)
        except Later as later:
            held.update(**FREE, crashes=0, **next_turn(timedelta(seconds=later.seconds)))
        except Exception as error:
            if _is_no_fault_of_the_work(error):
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
        with using_cores(settings.VISEARCH_WORKERS):  # the other workers are likely to be waiting for it
            step.run(job, _reporter(held))
        _next_step(job, held)
    else:
        items = [JobItem(job=job, name=name, payload=payload) for name, payload in step.plan(job, _reporter(held))]
        with transaction.atomic():
            if _next_step(job, held, stage=step.stage, done=0, total=len(items)):
                JobItem.objects.bulk_create(items, batch_size=1000)


def _next_step(job: Job, held: QuerySet[Job], **changes: Any) -> bool:
    return bool(held.update(**FREE, crashes=0, step=job.step + 1, **next_turn(), **changes))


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
    with holding(held := JobItem.objects.filter(token=token)):
        Job.objects.filter(pk=job.pk).update(**next_turn(), stage=step.stage)
        _pass_on(Q(pk=job.pk))  # so that another worker takes the next batch meanwhile
        for results in _gathered(job, step, held.order_by("pk")):
            if not _save(job, step, results):
                return
    if step.after_batch:
        step.after_batch()


def _gathered(job: Job, step: Batches, items: Iterable[JobItem]) -> Iterator[Results]:
    results: Results = {}
    began = time.monotonic()
    for item in items:
        results[item] = _attempt(job, step, item)
        if time.monotonic() - began >= step.gather_s:
            yield results
            results, began = {}, time.monotonic()
    if results:
        yield results


def _attempt(job: Job, step: Batches, item: JobItem) -> Result:
    try:
        if item.crashes >= MAX_CRASHES:
            raise UnreadableInput(f"It was set aside: the worker died {item.crashes} times while working on it.")
        return step.work(job, item.payload)
    except Exception as error:
        if _is_no_fault_of_the_work(error):
            raise
        return partial(_note_failure, job, item.name, _cause(error))


def _save(job: Job, step: Batches, results: Results) -> bool:
    """False if the claim has been lost."""
    try:
        return _tick_off(job, results)
    except Exception as error:
        if _is_no_fault_of_the_work(error):
            raise
        if len(results) > 1:  # done again singly, to find the one to blame
            return all(_save(job, step, {item: _attempt(job, step, item)}) for item in results)
        return _tick_off(job, {item: partial(_note_failure, job, item.name, _cause(error)) for item in results})


def _tick_off(job: Job, results: Results) -> bool:
    with transaction.atomic():
        # They share one token, so they are all held or all lost.
        held = JobItem.objects.filter(pk__in=[item.pk for item in results], token=next(iter(results)).token)
        if not held.delete()[0]:
            return False
        outcomes = Counter(result() if callable(result) else result for result in results.values())
        for outcome, number in outcomes.items():
            count(job, outcome, number, done=number)
    return True


def _is_no_fault_of_the_work(error: Exception) -> bool:
    return isinstance(error, _DATABASE_TROUBLE) or is_outage(error)


def _note_failure(job: Job, name: str, cause: str) -> str:
    note(job, JobNote.Level.FAILED, name, cause)
    return "failed"


def _cause(error: Exception) -> str:
    if isinstance(error, UnreadableInput):
        return str(error)
    logger.error("A job met an unexpected error", exc_info=error)
    return visible(f"{type(error).__name__}: {error}")
