"""What jobs consist of. The module that `settings.VISEARCH_WORK` names lists them all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from search.common.progress import Progress
from search.models.jobs import Job

Result = str | Callable[[], str | None] | None  # an outcome to count in Job.counts, or a function that gives one


@dataclass(frozen=True)
class Step:
    """Work for one worker. It is run again if that worker dies, so it must be safe to repeat."""

    stage: str
    run: Callable[[Job, Progress], object]
    task: str = ""  # its name in Celery, if not the job's kind


@dataclass(frozen=True)
class Batches:
    """Work for all workers. `plan` gives each item's name and JSON payload, and `work` does one item.

    `work` may return a function that saves its result. That is called in the transaction that ticks the item off,
    so it happens exactly once. Results that are ready within `gather_s` share one transaction.
    """

    stage: str
    plan: Callable[[Job, Progress], Iterable[tuple[str, Any]]]
    work: Callable[[Job, Any], Result]
    size: int = 8
    after_batch: Callable[[], object] | None = None
    gather_s: float = 0
    task: str = ""


class Later(Exception):
    """Raised by a step that wants to be run again after a wait, leaving the worker free meanwhile."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


def listed(name: str) -> Any:
    """One of that module's lists. It is imported only now, since it loads every feature."""
    return import_string(f"{settings.VISEARCH_WORK}.{name}")


def steps_of(kind: str) -> Sequence[Step | Batches]:
    steps: Sequence[Step | Batches] = listed("JOBS")[kind]
    return steps
