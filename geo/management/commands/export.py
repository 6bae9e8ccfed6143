from typing import Any

from django.core.management.base import CommandParser

from geo.common.output import write_out
from geo.explore.export import MEDIA_TYPES, export
from search.management.base import VisearchCommand


class Command(VisearchCommand):
    help = "Write the collection to standard output. Private photos are included, and the sample town is not."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=list(MEDIA_TYPES), default="csv", help="default: csv")

    def handle(self, *args: Any, **options: Any) -> None:
        write_out(self.stdout, export(options["format"]))
