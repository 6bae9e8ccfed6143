from typing import Any

from django.core.management.base import CommandError, CommandParser

from geo.common.output import write_out
from geo.export.formats import MEDIA_TYPES, TEXT_WRITERS, export, export_text, file_name
from geo.find.options import add_filter_options, filter_from
from search.management.base import VisearchCommand


class Command(VisearchCommand):
    help = (
        "Write the collection, or a filter of it, to standard output. "
        "Private photos are included, and the sample town is not."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--format", choices=list(MEDIA_TYPES), default="csv", help="default: csv; xmp is a zip file of sidecars"
        )
        add_filter_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if (kind := options["format"]) in TEXT_WRITERS:
            write_out(self.stdout, export_text(kind, filter_from(options)))
        elif self.stdout.isatty():
            raise CommandError(f"That format is not text. Send it to a file: --format {kind} > {file_name(kind)}")
        else:
            self.stdout.buffer.writelines(export(kind, filter_from(options)))
