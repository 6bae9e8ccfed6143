from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.common.progress import progress_bar
from search.formats.files import failure, printable_path
from search.management.base import VisearchCommand
from search.ops.backups.making import back_up


class Command(VisearchCommand):
    help = "Copy the database and the data folder to a new folder. The site can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a new folder, or one to make a dated backup in")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        try:
            with progress_bar() as progress:
                target, contents = back_up(folder, progress)
        except OSError as error:
            raise CommandError(f"No backup was made in {printable_path(folder)}: {failure(error)}") from error
        self.stdout.write(f"Backed up to {printable_path(target)}. Photos: {contents.photos:,}")
        if contents.left_out:
            self.stdout.write("These originals stay in your own folders and are not in the backup. Back them up too:")
        for root, count in contents.left_out.items():
            self.stdout.write(f"{count:>9,}  {printable_path(root)}")
