"""The filter as a command's options."""

import re
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from geo.common.bounds import parse_bounds
from geo.find.filters import Order, PhotoFilter
from search.common.errors import UnreadableInput
from search.formats.files import printable_path
from search.models import Source


def add_filter_options(parser: CommandParser, *, words: bool = True) -> None:
    """Without `words`, the command declares `words` itself, as a list."""
    # Before Python 3.14, argparse takes the value -1.3,51.7,-1.2,51.8 for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    group = parser.add_argument_group("which photos")
    if words:
        group.add_argument("--words", nargs="+", default=[], metavar="WORD", help="those found by these words")
    group.add_argument("--no-looks", dest="looks", action="store_false", help="not by what they show, only by text")
    group.add_argument("--from", dest="year_from", type=int, metavar="YEAR", help="from this year on")
    group.add_argument("--to", dest="year_to", type=int, metavar="YEAR", help="up to this year")
    group.add_argument("--source", type=int, metavar="ID", help="in this source; `visearch sources` lists them")
    group.add_argument("--bbox", metavar="W,S,E,N", help="taken inside this box, in degrees")
    group.add_argument("--picture", type=Path, metavar="FILE", help="those that show what this photo shows")
    group.add_argument("--order", choices=Order.values, help="by date, instead of the best first")


def filter_from(options: dict[str, Any]) -> PhotoFilter:
    """It sees what a curator sees."""
    source, bbox, picture = options["source"], options["bbox"], options["picture"]
    if source is not None and source not in Source.objects.values_list("pk", flat=True):
        raise UnreadableInput(f"There is no source {source}. `visearch sources` lists them.")
    return PhotoFilter(
        public_only=False,
        words=" ".join(options["words"]).strip(),
        view=None if bbox is None else parse_bounds(bbox),
        among=None if picture is None else _like(picture),
        **{name: options[name] for name in ("looks", "year_from", "year_to", "source", "order")},
    )


def _like(picture: Path) -> tuple[int, ...]:
    from geo.find.pictures import photos_like  # loads the engine
    from search.formats.decode import read_photo_bytes

    try:
        return photos_like(read_photo_bytes(picture), public_only=False)
    except UnreadableInput as error:
        raise UnreadableInput(f"{printable_path(picture)}: {error}") from error
