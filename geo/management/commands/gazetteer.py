from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from geo.places.gazetteer.entries import names_added
from search.common.errors import UnreadableInput
from search.common.progress import progress_bar
from search.formats.encodings import checked_encoding
from search.formats.files import printable_name
from search.management.base import VisearchCommand


class Command(VisearchCommand):
    help = "Load or fetch the place names that landmarks are named by."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        load = actions.add_parser("load", help="read GeoNames dumps, Wikipedia geotag tables or map layers")
        load.add_argument("files", nargs="+", type=Path, metavar="FILE", help="plain, .gz or .zip")
        load.add_argument("--language", help="of a Wikipedia table that does not say, such as fr (default: en)")
        load.add_argument("--encoding", default="", help="of a table that is not Unicode, such as windows-1250")
        actions.add_parser("fill", help="fetch entries for the collection's areas now, as `serve` does by itself")
        actions.add_parser("status", help="say what the gazetteer holds")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        from geo.places.gazetteer.tasks import fill_now, problems, totals

        if action == "load":
            self._load(options["files"], options["language"], checked_encoding(options["encoding"]))
            return
        if action == "fill":
            with progress_bar() as progress:
                fill_now(progress)
        self.stdout.write(
            "{entries:,} entries: {articles:,} Wikipedia articles and {geonames:,} GeoNames places. "
            "Areas followed: {areas:,}. Look-ups still to finish: {unfinished:,}.".format(**totals())
        )
        for problem in problems():
            self.stdout.write(problem)

    def _load(self, paths: list[Path], language: str | None, encoding: str) -> None:
        from geo.places.gazetteer.loading import load_file

        refused = 0
        for path in paths:
            name = printable_name(path)
            try:
                with progress_bar() as progress:
                    progress(f"Loading {name}", 0, 0)
                    loaded = load_file(path, language=language, encoding=encoding)
            except UnreadableInput as error:
                self.stderr.write(f"{name}: {error}")
                refused += 1
                continue
            self.stdout.write(f"{name}: {loaded.count:,} {loaded.table.value}.")
            for guess in loaded.guesses:
                self.stderr.write(f"{name}: {guess} If that is wrong, load it again with --encoding.")
            if loaded.left_out:
                self.stderr.write(" ".join([f"{name}: rows left out: {loaded.left_out:,}.", *loaded.problems]))
        with progress_bar() as progress:
            names_added.send(None, progress=progress)
        if refused:
            raise CommandError(f"{refused} of {len(paths)} files could not be loaded.")
