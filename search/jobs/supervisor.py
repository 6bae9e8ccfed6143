"""Keeping Celery workers running for as long as a command needs them: until it is stopped, or its jobs are done."""

import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Self, cast

from django.conf import settings
from django.db import Error, close_old_connections, connection
from django.utils import timezone
from filelock import FileLock, Timeout

from search.common.outages import DISK_FULL, WAITING_FOR_ROOM, WorkerError
from search.common.progress import Progress, no_progress
from search.jobs.claims import ready_jobs
from search.jobs.kinds import listed
from search.jobs.queueing import request_refresh, send, sweep
from search.models.jobs import REFRESH, Job

logger = logging.getLogger(__name__)
_SWEEP_S = 2
_PERIOD_S = 60  # of the routine work
_START_S = 30  # a worker that fails sooner never got going
_MAX_FAILURES = 3
_NICENESS = 5  # a third of a query's share; much less would starve the jobs on a busy machine
_HARMLESS_WARNINGS = "ignore:You're running the worker with superuser"
_THREAD_VARIABLES = (
    *("VISEARCH_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)
_POLL_S = 0.2  # how often a waiting command looks at its jobs
_LONG_POLL_S, _MANY_ITEMS = 1, 32  # the same while so many are left, since looking takes a share of the workers' cores
_EAGER_S, _IDLE_S = 0.05, 1  # how often SQLite's queue is read by that command's own workers, and by those that stay
_NO_ROOM_BYTES = 100_000  # a disk with less counts as full


class LocalWorker:
    """Commands that share a data folder share one worker: whichever holds the lock runs it.

    Each of its processes is a Celery worker by itself. In a pool, a killed one could leave the others locked out.
    """

    def __init__(self, processes: int | None = None, *, yielding: bool = False) -> None:
        """Given a number of processes, it runs them even if there is a worker already."""
        self._yielding = yielding
        self._always = processes is not None
        self._processes = settings.VISEARCH_WORKERS if processes is None else processes
        self._lock = FileLock(settings.VISEARCH_HOME / "worker.lock", blocking=False, thread_local=False)
        self._started_at: dict[subprocess.Popen[bytes], float] = {}
        self._sweep_at = 0.0
        self._failures = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._started_at:
            cast(IO[bytes], process.stdin).close()
        for process in self._started_at:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=10)
            process.kill()
            process.wait()
        self._lock.release()

    def tend(self) -> None:
        """Start the processes that are wanting, and sweep when that is due. Call this often."""
        for process in [each for each in self._started_at if each.poll() is not None]:
            process.communicate()
            failed_to_start = time.monotonic() - self._started_at.pop(process) < _START_S and process.returncode > 0
            self._failures, self._sweep_at = self._failures + 1 if failed_to_start else 0, 0
        if self._failures >= _MAX_FAILURES:
            raise WorkerError("The background worker keeps stopping; its errors are above. No work was lost.")
        if self._processes and not self._lock.is_locked:
            with suppress(Timeout):
                self._lock.acquire()
        while len(self._started_at) < self._processes and (self._lock.is_locked or self._always):
            self._start()
        if time.monotonic() >= self._sweep_at:
            try:
                sweep()
            except (WorkerError, Error):  # the broker or the database is away, as the workers will say
                connection.close()
            self._sweep_at = time.monotonic() + _SWEEP_S

    def _start(self) -> None:
        packages = str(Path(__file__).parents[2])
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, "1")
        environment["VISEARCH_HOME"] = str(settings.VISEARCH_HOME)
        environment["VISEARCH_WORKERS"] = str(self._processes)
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
        environment["PYTHONWARNINGS"] = _HARMLESS_WARNINGS
        # The worker stops when its standard input closes, which happens however this process ends.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "visearch_site.celery_worker", str(_IDLE_S if self._yielding else _EAGER_S)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=environment,
            process_group=0,  # out of reach of Ctrl-C, which would let its task run to the end
        )
        self._started_at[process] = time.monotonic()
        if self._yielding:  # visitors' queries then go ahead of bulk work, which still gets every idle core
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + _NICENESS)


def keep_working(stop: threading.Event, processes: int | None = None) -> None:
    """Run a worker and queue the routine jobs until told to stop."""
    with LocalWorker(processes, yielding=True) as worker:
        worker.tend()
        request_refresh()
        due = 0.0
        while not stop.wait(0.25):
            worker.tend()
            if time.monotonic() >= due:
                _queue_routine_jobs()
                due = time.monotonic() + _PERIOD_S


def _queue_routine_jobs() -> None:
    for function in listed("ROUTINE"):
        close_old_connections()
        try:
            function()
        except Exception:
            logger.exception("Routine work could not be queued")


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
        time.sleep(_POLL_S if job.total - job.done < _MANY_ITEMS else _LONG_POLL_S)


def _require_room(stalled: bool = False) -> None:
    """With no room at all, a worker cannot even say that it has stalled."""
    if stalled or shutil.disk_usage(settings.VISEARCH_HOME).free < _NO_ROOM_BYTES:
        raise WorkerError(DISK_FULL)
