"""What the commands share."""

import sys
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from search.common.errors import UnreadableInput
from search.common.outages import WorkerError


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


def find_curator(username: str | None) -> User:
    """The name may be left out when there is only one."""
    curators = {user.username: user for user in User.objects.order_by("username")}
    if not curators:
        raise CommandError("There is no curator yet. Run `visearch serve` and open the link that it prints.")
    if username is None and len(curators) == 1:
        [username] = curators
    if username not in curators:
        raise CommandError(f"Name one of the curators: {', '.join(curators)}.")
    return curators[username]
