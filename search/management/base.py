import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from search.outages import WorkerError
from search.reading.errors import UnreadableInput


class VisearchCommand(BaseCommand):
    """Starts quickly, hides Django's own options, and turns bad input into a message and exit status 1."""

    _called_from_command_line: bool  # Django sets it
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CommandError, UnreadableInput, WorkerError) as error:
            failure = error if isinstance(error, CommandError) else CommandError(str(error))
        if options.get("traceback") or not self._called_from_command_line:
            raise failure
        self.stderr.write(f"visearch: {failure}")  # Django would put the exception's name in front
        sys.exit(failure.returncode)
