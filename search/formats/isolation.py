"""Exiv2 runs in a process of its own: some metadata keeps it busy for hours, and a crash must not end the site."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

from search.common.errors import UnreadableInput

T = TypeVar("T")

_one_at_a_time = threading.Lock()


def run_apart(work: Callable[..., T], *arguments: object, seconds: float, too_slow: str) -> T:
    with _one_at_a_time:
        if not _helper()[0].is_alive():
            _helper.cache_clear()
        process, pipe = _helper()
        try:
            pipe.send((work, arguments, seconds))
            result = pipe.recv()
        except BaseException as error:  # also an interruption, or the next caller would get this one's reply
            process.kill()
            process.join()
            if not isinstance(error, EOFError | OSError):
                raise
            timed_out = process.exitcode == -signal.SIGALRM
            raise UnreadableInput(too_slow if timed_out else "Its metadata is damaged.") from None
    if isinstance(result, Exception):
        raise result
    return cast(T, result)


@cache
def _helper() -> tuple[BaseProcess, Connection]:
    """Not a pool, which notices no crash, and whose semaphores draw a warning when a worker is stopped."""
    ours, theirs = multiprocessing.Pipe()
    with theirs:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
    return process, ours


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # ends this process even if its parent has gone
    with suppress(EOFError, OSError):
        while True:
            work, arguments, seconds = pipe.recv()
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                result = work(*arguments)
            except Exception as error:
                result = error
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send(result)
