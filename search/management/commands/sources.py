import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.collection import set_public
from search.collection.moving import move_source
from search.collection.sources import moving_advice
from search.formats.files import printable_path
from search.formats.text import visible
from search.management.base import VisearchCommand, run_and_report
from search.models import Source


class Command(VisearchCommand):
    help = "List the collection's sources, or make one public or private. If a folder or CSV has moved, say where."

    def add_arguments(self, parser: ArgumentParser) -> None:
        change = parser.add_mutually_exclusive_group()
        change.add_argument("--public", type=int, metavar="ID", help="let visitors see and search this source")
        change.add_argument("--private", type=int, metavar="ID", help="keep this source for curators")
        change.add_argument(
            "--move", nargs=2, metavar=("ID", "PATH"), help="point it at its folder's or CSV's new place"
        )

    def handle(
        self, *args: Any, public: int | None, private: int | None, move: list[str] | None, **options: Any
    ) -> None:
        if move:
            if not move[0].isdecimal() or not move[1]:
                raise CommandError("Give --move a source's id, and then its new path.", returncode=2)
            run_and_report(self, [move_source(_find(int(move[0])), Path(move[1]))])
        elif (pk := private if public is None else public) is not None:
            set_public(_find(pk), public is not None)
        self.stdout.write(f"{'id':>4}  {'kind':<14}{'seen by':<9}{'photos':>7}  where")
        for source in Source.objects.with_photo_counts():
            where = printable_path(source.path) if source.path else visible(source.name)
            audience = "everyone" if source.public else "curators"
            kind = source.get_kind_display()
            self.stdout.write(f"{source.pk:>4}  {kind:<14}{audience:<9}{source.photo_count:>7,}  {where}")
            if source.path and not os.path.exists(source.path):
                self.stderr.write(f"{where} is not there. {moving_advice(source)}")


def _find(pk: int) -> Source:
    if (source := Source.objects.filter(pk=pk).first()) is None:
        raise CommandError(f"The collection has no source {pk}.")
    return source
