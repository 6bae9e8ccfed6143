import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from search.management.base import VisearchCommand, find_curator
from search.ops.accounts import set_password


class Command(VisearchCommand):
    help = "Reset a curator's lost password. It is asked for, or read from standard input if that is not a terminal."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="may be left out if there is only one curator")

    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        user = find_curator(username)
        if not sys.stdin.isatty():
            password = sys.stdin.readline().rstrip("\r\n")
        elif (password := getpass(f"New password for {user.username}: ")) != getpass("Again: "):
            raise CommandError("The two passwords differ. Nothing was changed.")
        try:
            set_password(user, password)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        self.stdout.write(f"The password of {user.username} is changed, and every browser is signed out.")
