"""Exiv2 runs in a process of its own: some metadata keeps it busy for hours, and a crash must not end the site."""

import atexit
import multiprocessing
import signal
import threading
from collections.abc import Callable
from functools import cache
from multiprocessing.pool import Pool
from typing import TypeVar

from search.common.errors import UnreadableInput

T = TypeVar("T")

_one_at_a_time = threading.Lock()


def run_apart(work: Callable[..., T], *arguments: object, seconds: float, too_slow: str) -> T:
    with _one_at_a_time:
        try:
            return _helper().apply_async(work, arguments).get(seconds)
        except multiprocessing.TimeoutError:
            _helper().terminate()
            _helper.cache_clear()
            raise UnreadableInput(too_slow) from None


@cache
def _helper() -> Pool:
    pool = multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    atexit.register(pool.terminate)
    return pool
