"""What a check can find. Each app registers the checks of its own files in its `tasks` module."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from search.progress import Progress


class Severity(StrEnum):
    ERROR = "error"  # only a backup can bring it back
    WARNING = "warning"
    NOTE = "note"


class Problem(NamedTuple):
    severity: Severity
    what: str
    remedy: str


class Finding(NamedTuple):
    problem: Problem
    subject: str


REFRESH = "`visearch refresh` makes them again."
RESTORE = "Copy them back from a backup's files folder."

Check = Callable[[bool, Progress], Iterable[Finding]]  # the flag says to read everything, not only to look for it
OrphanFinder = Callable[[], Iterable[Path]]

checks: list[Check] = []
orphan_finders: list[OrphanFinder] = []


def register_check(check: Check) -> None:
    checks.append(check)


def register_orphan_finder(finder: OrphanFinder) -> None:
    """What it finds is deleted. It should list files first and rows second, and is called holding Revision's turn."""
    orphan_finders.append(finder)
