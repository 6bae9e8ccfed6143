"""Background work: jobs wait in the database, and Celery workers claim them a step or a batch at a time."""

from search.jobs.kinds import Batches, Later, Step
from search.jobs.queueing import count, enqueue, is_mending, note, request_mending, request_refresh
from search.jobs.supervisor import run_to_completion

__all__ = [
    "Batches",
    "Later",
    "Step",
    "count",
    "enqueue",
    "is_mending",
    "note",
    "request_mending",
    "request_refresh",
    "run_to_completion",
]
