from argparse import ArgumentParser
from typing import Any

from search.management.base import VisearchCommand, find_curator
from search.ops.accounts import create_api_token


class Command(VisearchCommand):
    help = "Print a new API token for a curator. Send it as `Authorization: Bearer TOKEN`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="may be left out if there is only one curator")
        parser.add_argument("--name", default="", help="what it is for")

    def handle(self, *args: Any, username: str | None, name: str, **options: Any) -> None:
        self.stdout.write(create_api_token(find_curator(username), name[:100])[1])
