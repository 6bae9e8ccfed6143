from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.collection import add_paths, add_sample
from search.collection.catalogues import preview
from search.formats.text import visible
from search.jobs.queueing import without_messages
from search.management.base import VisearchCommand, run_and_report


class Command(VisearchCommand):
    help = (
        "Add photos, folders or catalogues to the collection. Files are read in place and never changed. "
        "Adding a folder or catalogue again picks up what has changed. Returns when the photos are searchable."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="a photo, a folder, or a .csv, .xlsx or .ods")
        parser.add_argument("--public", action="store_true", help="let visitors who are not signed in search them")
        parser.add_argument("--encoding", help="of a CSV that is not Unicode, such as windows-1250; it is remembered")
        parser.add_argument(
            "--column",
            action="append",
            metavar="HEADING=MEANING",
            help="what a catalogue's column holds, such as Scan=file or Neg=shelf_mark; it is remembered",
        )
        parser.add_argument("--preview", action="store_true", help="only show how a catalogue would be read")
        parser.add_argument("--sample", action="store_true", help="add the synthetic sample town")

    def handle(self, *args: Any, paths: list[str], public: bool, sample: bool, **options: Any) -> None:
        # An empty argument is usually an unset shell variable, and would mean the current folder.
        if not (paths or sample) or "" in paths:
            raise CommandError("Name a photo, a folder or a catalogue.", returncode=2)
        if any("=" not in each for each in options["column"] or ()):
            raise CommandError("Give --column a heading and its meaning, such as Scan=file.", returncode=2)
        columns = options["column"] and dict(each.rsplit("=", 1) for each in options["column"])
        if options["preview"]:
            for path in paths:
                self.stdout.write("\n".join(map(visible, preview(Path(path), options["encoding"], columns).lines())))
            return
        from search.collection.changes import finish_unchanged

        with without_messages():  # so that a folder with no news costs neither Celery nor a worker
            jobs = add_paths(map(Path, paths), public=public, encoding=options["encoding"], columns=columns)
        finish_unchanged(jobs)
        run_and_report(self, [*jobs, add_sample()] if sample else jobs)
