"""The Celery app and its queue. Imported late, since a command that sends nothing should not wait for Celery."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast

from celery import Celery
from django.conf import settings
from filelock import FileLock
from kombu import Queue

from search.common.outages import WorkerError

app = Celery("visearch", fixups=[])  # Django's would put the current folder on the import path
app.config_from_object("django.conf:settings", namespace="CELERY")


@contextmanager
def connected() -> Iterator[Any]:
    """Gives a connection, or raises WorkerError at once if the broker is away."""
    try:
        create_queue()
        with cast(Any, app.pool).acquire(block=True) as connection:
            yield connection.ensure_connection(max_retries=0)
    except Exception as error:
        raise WorkerError(f"The broker at {app.connection().as_uri()} cannot be reached: {error}") from error


def queue_length() -> int:
    with connected() as connection:
        return int(connection.default_channel.queue_declare(app.conf.task_default_queue).message_count)


@cache
def create_queue() -> None:
    """Processes that made SQLite's tables at the same moment would collide."""
    if file := settings.VISEARCH_BROKER_FILE:
        with FileLock(file.with_suffix(".lock")), app.connection() as connection:
            _execute(file, "PRAGMA journal_mode=WAL")  # a message then waits for the disk once, not three times
            Queue(app.conf.task_default_queue).declare(channel=connection.default_channel)


def purge_delivered() -> None:
    """Deletes delivered messages, which Celery's SQLite broker only hides."""
    if file := settings.VISEARCH_BROKER_FILE:
        with connected():
            _execute(file, "DELETE FROM kombu_message WHERE NOT visible")


def _execute(file: Path, statement: str) -> None:
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(statement)
