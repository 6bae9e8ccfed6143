"""Keeping a Celery worker running for as long as a command needs one."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import close_old_connections
from filelock import FileLock, Timeout

from search.jobs.kinds import periodic_functions
from search.jobs.records import request_refresh

logger = logging.getLogger(__name__)

RESTART_STATUS = 75  # the worker's exit status when it asks to be started afresh
_PERIOD_S = 60
_START_S = 30
_MAX_FAILURES = 3
_NICENESS = 5  # a third of the share of other programs; much less would starve the jobs on a busy machine
_HARMLESS_WARNINGS = "ignore:semaphore_tracker,ignore:resource_tracker,ignore:You're running the worker with superuser"
_THREAD_VARIABLES = (
    *("VISEARCH_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)


class WorkerError(RuntimeError):
    pass


class LocalWorker:
    """Commands that share a data folder share one worker: whichever holds the lock runs it."""

    def __init__(self, processes: int | None = None, *, yielding: bool = False) -> None:
        """Given a number of processes, it runs them even if there is a worker already."""
        self._yielding = yielding
        self._always = processes is not None
        self._processes = settings.VISEARCH_WORKERS if processes is None else processes
        self._lock = FileLock(settings.VISEARCH_HOME / "worker.lock", blocking=False, thread_local=False)
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = 0.0
        self._failures = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._lock.release()

    def tend(self) -> None:
        """Start the worker if none is running. Call this often."""
        if self._process is not None:
            if (status := self._process.poll()) is None:
                return
            self._stop()
            failed_to_start = status > 0 and status != RESTART_STATUS and time.monotonic() - self._started_at < _START_S
            self._failures = self._failures + 1 if failed_to_start else 0
            if self._failures >= _MAX_FAILURES:
                raise WorkerError("The background worker keeps stopping; its errors are above. No work was lost.")
        if self._processes and (self._take_lock() or self._always):
            self._start()

    def _take_lock(self) -> bool:
        try:
            return self._lock.is_locked or bool(self._lock.acquire())
        except Timeout:
            return False

    def _start(self) -> None:
        packages = str(Path(__file__).parents[2])
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, "1")
        environment["VISEARCH_HOME"] = str(settings.VISEARCH_HOME)
        environment["VISEARCH_WORKERS"] = str(self._processes)
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
        environment["PYTHONWARNINGS"] = _HARMLESS_WARNINGS
        # The worker stops when its standard input closes, which happens however this process ends.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "visearch_site.celery_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,
        )
        self._started_at = time.monotonic()
        if self._yielding:
            _lower_priority(self._process.pid)

    def _stop(self) -> None:
        if (process := self._process) is None:
            return
        self._process = None
        try:
            process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _lower_priority(pid: int) -> None:
    """Visitors' queries then go ahead of bulk work, which still gets every idle core."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, os.nice(0) + _NICENESS)
    with suppress(OSError):  # Linux may first share the processor evenly between sessions, and this one is the worker's
        Path(f"/proc/{pid}/autogroup").write_text(str(_NICENESS))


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
    for function in periodic_functions():
        close_old_connections()
        try:
            function()
        except Exception:
            logger.exception("Routine work could not be queued")
