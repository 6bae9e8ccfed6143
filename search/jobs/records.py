"""Queueing a job, and writing down what it did."""

from typing import Any

from django.db import transaction

from search.jobs.claims import ready_jobs
from search.jobs.messages import send_on_commit
from search.models import Source
from search.models.jobs import REFRESH, Job, JobNote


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
