"""Lets one query, or one step of a job, use a second core, for work that releases the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")

_spare_core = ContextVar("spare_core", default=False)
_helper = ThreadPoolExecutor(1, thread_name_prefix="second-core")


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    token = _spare_core.set(count > 1)
    try:
        yield
    finally:
        _spare_core.reset(token)


def together(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """`second` may run on another thread, so it must not use the database."""
    if not _spare_core.get():
        return first(), second()
    handed_over = _helper.submit(second)
    result = first()
    # While that thread is busy with another query, waiting for it would be slower than doing the work here.
    return result, second() if handed_over.cancel() else handed_over.result()
