"""Seeing jobs through from a command."""

import time
from collections.abc import Iterable

from search.jobs.supervisor import LocalWorker
from search.models.jobs import REFRESH, Job
from search.progress import Progress, no_progress

_POLL_S = 0.1


def run_to_completion(jobs: Iterable[Job], progress: Progress = no_progress) -> list[Job]:
    """Wait for the jobs and for the refresh that follows them, starting a worker if none is running.

    Gives them as they ended, refreshes last. Raises WorkerError if no worker can be kept running.
    """
    ids = [job.pk for job in jobs]
    with LocalWorker() as worker:
        _wait(ids, worker, progress)
        refreshes = Job.objects.filter(kind=REFRESH).order_by("-pk").values_list("pk", flat=True)[:1]
        _wait(ids := [*ids, *refreshes], worker, progress)
    return sorted(Job.objects.filter(pk__in=ids), key=lambda job: (job.kind == REFRESH, job.pk))


def _wait(ids: list[int], worker: LocalWorker, progress: Progress) -> None:
    while job := Job.objects.unfinished().filter(pk__in=ids).defer("params").order_by("pk").first():
        worker.tend()
        progress(job.stage or "Waiting for a worker", job.done, job.total)
        time.sleep(_POLL_S)
