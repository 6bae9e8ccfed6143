"""Errors that say nothing about the work in hand: the disk is full, or the database is away."""

import errno
import sqlite3
from datetime import timedelta

from django.db import InterfaceError, OperationalError

DISK_FULL = "The disk is full or cannot be written to. Nothing was lost: make room, then try again."
WAITING_FOR_ROOM = "The disk is full; waiting for room"  # a job's stage
RETRY_AFTER = timedelta(seconds=10)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_POSTGRESQL_NO_ROOM = "53100"
_POSTGRESQL_AWAY = ("08", "57P")  # connection errors, and the server shutting down or starting


class WorkerError(RuntimeError):
    """Background work cannot go on just now, though none is lost. The message is for users."""


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    cause = error.__cause__ if isinstance(error, OperationalError) else error
    if isinstance(cause, sqlite3.OperationalError):
        return cause.sqlite_errorcode & 0xFF in _SQLITE_NO_ROOM
    return getattr(cause, "sqlstate", None) == _POSTGRESQL_NO_ROOM


def is_outage(error: BaseException) -> bool:
    if isinstance(error, OperationalError) and hasattr(error.__cause__, "sqlstate"):
        state: str | None = getattr(error.__cause__, "sqlstate", None)
        if state is None or state.startswith(_POSTGRESQL_AWAY):  # none if the server never answered
            return True
    return isinstance(error, InterfaceError) or is_disk_full(error)
