"""The time that each stage of a query takes, for whoever is watching."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def stopwatch() -> Iterator[dict[str, float]]:
    """Gives the seconds spent in each stage by this thread, filled in as they end."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """A block or a decorator. A stage that runs twice adds up; stages must not nest."""
    start = time.perf_counter()
    try:
        yield
    finally:
        if (seconds := _seconds.get()) is not None:
            seconds[name] = seconds.get(name, 0) + time.perf_counter() - start


def staged(name: str, items: Iterator[T]) -> Iterator[T]:
    """Times the making of each item, but not what the caller does with it."""
    yield from iter(stage(name)(lambda: next(items, None)), None)
