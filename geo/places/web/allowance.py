"""Rate limits. They are counted in the data folder, so that all of an installation's processes share them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock

from search.common.storage import write_atomically

WINDOW_S = 61  # a minute, and a margin for the time that a request takes to arrive


def take_turn(allowance: str, per_minute: int | None) -> float:
    """Counts one request and gives 0, or gives the seconds to wait before asking again."""
    with _ledger(allowance) as ledger:
        now = time.time()
        sent = [moment for moment in ledger["sent"] if now - WINDOW_S < moment <= now]
        if (set_back := ledger.get("closed_at", 0) - now) > 0:  # the clock was, so the wait counts from now
            ledger |= {"closed_at": now, "closed_until": ledger["closed_until"] - set_back}
        free_at: float = ledger["closed_until"]
        if per_minute and len(sent) >= per_minute:
            free_at = max(free_at, sent[-per_minute] + WINDOW_S)
        if free_at > now:
            return free_at - now
        ledger["sent"] = [*sent, now] if per_minute else []
        return 0


def hold_off(allowance: str, seconds: float) -> None:
    with _ledger(allowance) as ledger:
        now = time.time()
        ledger |= {"closed_at": now, "closed_until": max(ledger["closed_until"], now + seconds)}


def line(name: str) -> FileLock:
    """Held while requests are in flight, to bound how many there are."""
    return FileLock(folder() / f"{name}.lock")


@contextmanager
def _ledger(allowance: str) -> Iterator[dict[str, Any]]:
    path = folder() / f"{allowance}.json"
    with FileLock(path.with_suffix(".json.lock")):
        before = path.read_text() if path.exists() else ""
        ledger = json.loads(before) if before else {"sent": [], "closed_until": 0}
        yield ledger
        if (after := json.dumps(ledger)) != before:
            write_atomically(path, [after.encode()])


def folder() -> Path:
    path: Path = settings.VISEARCH_HOME / "services"
    path.mkdir(parents=True, exist_ok=True)
    return path
