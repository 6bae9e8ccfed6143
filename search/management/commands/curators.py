from argparse import ArgumentParser
from typing import Any

from search.management.base import VisearchCommand, find_curator
from search.ops.accounts import curators, remove_curator


class Command(VisearchCommand):
    help = "List the curators, or remove one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--remove", metavar="USER", help="end their account, sessions, tokens and invitations")

    def handle(self, *args: Any, remove: str | None, **options: Any) -> None:
        if remove is None:
            for user in curators():
                self.stdout.write(user.username)
        else:
            remove_curator(find_curator(remove))
            self.stdout.write(f"{remove} is no longer a curator. Their decisions stay in the history.")
