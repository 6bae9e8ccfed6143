from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import DatabaseError

from search.collection.sources import moving_advice
from search.common.progress import progress_bar
from search.formats.files import printable_path
from search.management.base import VisearchCommand
from search.ops.backups.restoring import restore


class Command(VisearchCommand):
    help = "Restore a backup into a new data folder. The database may be SQLite or PostgreSQL, whichever it came from."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, help="a folder that `visearch backup` made")

    def handle(self, *args: Any, backup: Path, **options: Any) -> None:
        try:
            with progress_bar() as progress:
                contents = restore(backup, progress)
        except (OSError, DatabaseError) as error:
            raise CommandError(f"The backup was not restored: {error}. Put that right and restore again.") from error
        home = printable_path(settings.VISEARCH_HOME)
        self.stdout.write(f"Restored the backup of {contents.made_at} into {home}. Photos: {contents.photos:,}")
        if contents.left_out:
            self.stdout.write("These originals were not in it, and are expected where they were:")
        for root, count in contents.left_out.items():
            self.stdout.write(f"{count:>9,}  {printable_path(root)}")
        if contents.left_out:
            self.stdout.write(moving_advice())
