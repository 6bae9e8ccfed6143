"""Seeing jobs through from a command."""

import shutil
import time
from collections.abc import Iterable

from django.conf import settings
from django.utils import timezone

from search.common.outages import DISK_FULL, WAITING_FOR_ROOM, WorkerError
from search.common.progress import Progress, no_progress
from search.jobs.claims import ready_jobs
from search.jobs.messages import send
from search.jobs.supervisor import LocalWorker
from search.models.jobs import REFRESH, Job

_POLL_S = 0.2
_NO_ROOM_BYTES = 100_000


def run_to_completion(jobs: Iterable[Job], progress: Progress = no_progress) -> list[Job]:
    """Wait for the jobs and for the refresh that follows them, starting a worker if none is running.

    Gives them as they ended, refreshes last. Raises WorkerError if the disk fills, or no worker can be set going.
    """
    ids = [job.pk for job in jobs]
    earlier = list(Job.objects.filter(kind=REFRESH, finished_at__isnull=False).values_list("pk", flat=True))
    with LocalWorker() as worker:
        _wait(ids, worker, progress)
        ids += Job.objects.filter(kind=REFRESH).exclude(pk__in=earlier).order_by("-pk").values_list("pk", flat=True)[:1]
        _wait(ids, worker, progress)
    return sorted(Job.objects.filter(pk__in=ids), key=lambda job: (job.kind == REFRESH, job.pk))


def _wait(ids: list[int], worker: LocalWorker, progress: Progress) -> None:
    unfinished = Job.objects.unfinished().defer("params").order_by("pk")
    if not unfinished.filter(pk__in=ids).exists():
        return
    _require_room()
    worker.tend()
    send(ready_jobs().filter(pk__in=ids))
    stalled = unfinished.filter(stage=WAITING_FOR_ROOM, turn_at__gt=timezone.now())  # not in an earlier run
    while job := unfinished.filter(pk__in=ids).first():
        _require_room(stalled.exists())
        worker.tend()
        if job.state == Job.State.QUEUED:  # show what it is waiting for
            job = unfinished.filter(state=Job.State.RUNNING).first() or job
        progress(job.stage or "Waiting for a worker", job.done, job.total)
        time.sleep(_POLL_S)


def _require_room(stalled: bool = False) -> None:
    """With no room at all, a worker cannot even say that it has stalled."""
    if stalled or shutil.disk_usage(settings.VISEARCH_HOME).free < _NO_ROOM_BYTES:
        raise WorkerError(DISK_FULL)
