from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.collection import add_paths, add_sample
from search.jobs.queueing import without_messages
from search.management.base import VisearchCommand, run_and_report


class Command(VisearchCommand):
    help = (
        "Add photos, folders or CSVs to the collection. Files are read in place and never changed. "
        "Adding a folder or CSV again picks up what has changed. Returns when the photos are searchable."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="a photo, a folder, or a CSV with a `file` column")
        parser.add_argument("--public", action="store_true", help="let visitors who are not signed in search them")
        parser.add_argument("--encoding", help="of a CSV that is not Unicode, such as windows-1250; it is remembered")
        parser.add_argument("--sample", action="store_true", help="add the synthetic sample town")

    def handle(self, *args: Any, paths: list[str], public: bool, sample: bool, **options: Any) -> None:
        # An empty argument is usually an unset shell variable, and would mean the current folder.
        if not (paths or sample) or "" in paths:
            raise CommandError("Name a photo, a folder or a CSV.", returncode=2)
        from search.collection.changes import finish_unchanged

        with without_messages():  # so that a folder with no news costs neither Celery nor a worker
            jobs = add_paths(map(Path, paths), public=public, encoding=options["encoding"])
        finish_unchanged(jobs)
        run_and_report(self, [*jobs, add_sample()] if sample else jobs)
