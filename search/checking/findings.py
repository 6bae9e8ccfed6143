"""What a check can find."""

from enum import StrEnum
from typing import NamedTuple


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
