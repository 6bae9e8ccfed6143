from typing import Any

from django.core.management.base import BaseCommand, CommandError

from search.reading.errors import UnreadableInput


class VisearchCommand(BaseCommand):
    """Starts quickly, hides Django's own options, and turns bad input into a message and exit status 1."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except UnreadableInput as error:
            raise CommandError(str(error)) from error
