from collections.abc import Iterator, Sequence
from typing import Any

from django.core.management.base import CommandError, CommandParser
from rich.cells import cell_len

from geo.common.output import padded, table_line, to_json, write_out
from geo.find.options import add_filter_options, filter_from
from geo.find.records import Record, records
from search.management.base import VisearchCommand

_IN_A_TABLE = 50
_WIDEST = 48


class Command(VisearchCommand):
    help = "Find photos by words, years, source, area or a picture. The best come first, private ones included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("words", nargs="*", metavar="WORD", help="of a title, tag, name, date or catalogue cell")
        parser.add_argument("--format", choices=["table", "jsonl"], default="table", help="default: table")
        parser.add_argument(
            "--top", type=int, metavar="N", help=f"how many to list (default: {_IN_A_TABLE} in a table, otherwise all)"
        )
        add_filter_options(parser, words=False)

    def handle(self, *args: Any, top: int | None, **options: Any) -> None:
        if top is not None and top < 1:
            raise CommandError("--top must be at least 1.")
        wanted = filter_from(options)
        if options["format"] == "jsonl":
            write_out(self.stdout, map(_as_json, records(wanted, top)))
            return
        most = top or _IN_A_TABLE
        found = list(records(wanted, most + 1))
        write_out(self.stdout, _table(found[:most]) if found else [])
        if not found or len(found) > most:
            remark = f"These are the first {most:,}. --top lists more." if found else "No photo was found."
            self.stderr.write(remark, style_func=str)


def _as_json(record: Record) -> str:
    return to_json(record | {"taken": record["taken"] and record["taken"].isoformat()}) + "\n"


def _table(found: Sequence[Record]) -> Iterator[str]:
    """A column that says nothing is left out."""
    columns = {
        "ID": [str(each["id"]) for each in found],
        "Date": [each["date"] for each in found],
        "Shelf mark": [each["shelf_mark"] for each in found],
        "Title": [each["title"] or each["landmark"] for each in found],
        "Found by": ["its looks" if each["by_looks"] else "" for each in found],
        "File": [each["file"] or each["name"] for each in found],
    }
    shown = [[heading, *cells] for heading, cells in columns.items() if any(cells)]
    widths = [min(max(map(cell_len, column)), _WIDEST) for column in shown]
    for row in zip(*shown, strict=True):
        yield table_line(*map(padded, row, widths))
