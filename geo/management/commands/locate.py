import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from geo.common.output import write_out
from geo.locate.answer import Answer, Status
from search.common.errors import UnreadableInput
from search.common.geometry import Area, Position
from search.common.progress import progress_bar
from search.formats.boxes import parse_box
from search.formats.coordinates import parse_position, split_pair
from search.management.base import VisearchCommand

_ALBUM_OPTIONS = ("album", "track", "clock_offset", "sidecars", "program", "copies", "replace")
_TOP = 20
_TOP_IN_A_TABLE_OF_ONE = 5


class Command(VisearchCommand):
    help = "Say where photos were taken. Private sources are searched too."

    def add_arguments(self, parser: CommandParser) -> None:
        # Before Python 3.14, argparse takes the value -33.9,151.2 for an option.
        parser._negative_number_matcher = re.compile(r"-\.?\d")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, or folders of them")
        parser.add_argument("--box", metavar="X1,Y1,X2,Y2", help="use only this region, in pixels of the upright photo")
        parser.add_argument("--top", type=int, metavar="N", help=f"how many similar photos to list (default: {_TOP})")
        formats = ["table", "jsonl", "csv", "geojson", "kml", "gpkg"]
        parser.add_argument("--format", choices=formats, default="table", help="default: table")
        parser.add_argument("--near", metavar="LAT,LON", help="search only around this point; needs --radius")
        parser.add_argument("--radius", type=float, metavar="M", help="metres around --near")
        parser.add_argument(
            "--check", action="store_true", help="first fetch photos of the guessed sights from Wikimedia Commons"
        )
        album = parser.add_argument_group("albums", "Each of these, like the formats kml and gpkg, implies --album.")
        album.add_argument(
            "--album",
            action="store_true",
            help="keep the photos' own positions, and place the rest from the collection, one another and their times",
        )
        album.add_argument(
            "--track", type=Path, action="append", metavar="FILE", help="a GPX, FIT, TCX or KML track; may be repeated"
        )
        album.add_argument(
            "--clock-offset", metavar="+H:MM", help="how far the camera was ahead of UTC (default: worked out)"
        )
        album.add_argument(
            "--sidecars", action="store_true", help="write confident results to XMP files beside the photos"
        )
        album.add_argument(
            "--for",
            dest="program",
            choices=["digikam", "lightroom"],
            help="name sidecars a.jpg.xmp for digiKam, or a.xmp for Lightroom (default: as they are, or a.jpg.xmp)",
        )
        album.add_argument("--copies", type=Path, metavar="DIR", help="write copies with GPS to this new folder")
        album.add_argument(
            "--replace",
            type=Path,
            action="append",
            metavar="PHOTO",
            help="let a confident result replace this photo's own position; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        top, hint = options["top"], _hint(options["near"], options["radius"])
        box = None if options["box"] is None else parse_box(options["box"])
        if top is not None and top < 1:
            raise CommandError("--top must be at least 1.")
        as_album = options["format"] in ("kml", "gpkg") or any(options[name] for name in _ALBUM_OPTIONS)
        if as_album and (box or top):
            raise CommandError("--box and --top are for single answers; they do not apply to an album.")

        from geo.locate import batch  # loads the engine
        from geo.locate.printing import as_csv, as_geojson, as_jsonl, as_table

        files = batch.gather(options["paths"], self._warn)
        if not files:
            raise CommandError("There is nothing to locate.")
        check_album = None
        if options["check"]:
            from geo.trips.command import check_trip
            from geo.world.command import check_files, require_world

            require_world()
            if as_album:
                check_album = partial(check_trip, hint=hint, warn=self._warn)
            else:
                check_files(files, box=box, hint=hint, warn=self._warn)
        if as_album:
            from geo.albums.command import run_album

            self._exit(run_album(self.stdout, self._warn, files, hint, options, check_album), len(files))
            return
        with progress_bar() as progress:
            batch.prepare_weights(progress, self._warn)
        self._failures = 0
        with progress_bar() as progress:
            found = self._counting(batch.locate_files(files, box=box, top=top or _TOP, hint=hint, progress=progress))
            similar = top or (_TOP_IN_A_TABLE_OF_ONE if len(files) == 1 else 0)
            formats = {"jsonl": as_jsonl, "csv": as_csv, "geojson": as_geojson}
            present = formats.get(options["format"], partial(as_table, files=files, similar=similar))
            write_out(self.stdout, present(found))
        self._exit(self._failures, len(files))

    def _exit(self, failures: int, total: int) -> None:
        if failures:
            from search.management.base import PARTLY_DONE

            status = PARTLY_DONE if failures < total else 1
            raise CommandError(f"{min(failures, total):,} of {total:,} gave an error.", returncode=status)

    def _counting(self, found: Iterator[tuple[Path, Answer]]) -> Iterator[tuple[Path, Answer]]:
        for path, answer in found:
            self._failures += answer.status is Status.ERROR
            yield path, answer

    def _warn(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


def _hint(near: str | None, radius_m: float | None) -> Area | None:
    if near is None and radius_m is None:
        return None
    if near is None or radius_m is None:
        raise CommandError("Give --near and --radius together, such as --near 51.75,-1.25 --radius 2000.")
    if not 0 < radius_m < math.inf:
        raise CommandError("--radius must be a number of metres above 0.")
    try:
        return Area(parse_position(*split_pair(near)) or Position(0, 0), radius_m)
    except UnreadableInput as error:
        raise CommandError(f"--near: {error}.") from error
