import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.collection.removal import remove_photos, remove_source, work_at_stake
from search.collection.sources import canonical_path, moving_advice
from search.formats.files import printable_path
from search.jobs import request_refresh
from search.management.base import VisearchCommand, run_and_report
from search.models import Photo, PhotoFile, Source


class Command(VisearchCommand):
    help = "Take photos or whole sources out of the collection. Your own files are not touched."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="a folder or CSV that was added, or a photo")
        parser.add_argument("--photo", type=int, action="append", default=[], metavar="ID", help="as in /photos/ID/")
        parser.add_argument("--source", type=int, action="append", default=[], metavar="ID", help="from `sources`")
        parser.add_argument("--sample", action="store_true", help="remove the sample town")
        parser.add_argument("--yes", action="store_true", help="do not ask before discarding curators' work")

    def handle(self, *args: Any, paths: list[str], photo: list[int], source: list[int], **options: Any) -> None:
        if not (paths or photo or source or options["sample"]) or "" in paths:
            raise CommandError("Say what to remove: a path, --source ID, --photo ID or --sample.", returncode=2)
        # Everything is looked up first, so that one mistake removes nothing.
        photos = {_get(Photo, f"photo {pk}", pk=pk).pk for pk in photo}
        sources = {_get(Source, f"source {pk}", pk=pk) for pk in source}
        if options["sample"]:
            sources.add(_get(Source, "sample town", kind=Source.Kind.SAMPLE))
        for path in (canonical_path(Path(text)) for text in paths):
            if named := set(Source.objects.filter(path=path)):
                sources |= named
            else:
                what = f"source or photo at {printable_path(path)}"
                photos.add(_get(PhotoFile, what, path=path, photo__isnull=False).photo_id)
        if warning := work_at_stake(sources):
            self.stderr.write(warning)
            if any(each.path for each in sources):
                self.stderr.write(moving_advice(next(iter(sources)) if len(sources) == 1 else None))
            # A script cannot answer, and is not kept waiting.
            if sys.stdin.isatty() and sys.stdout.isatty() and not options["yes"] and not _agreed():
                raise CommandError("Nothing was removed.")
        before = Photo.objects.count()
        remove_photos(photos)
        for each in sources:
            remove_source(each)
        self.stdout.write(f"Photos removed: {before - Photo.objects.count():,}")
        run_and_report(self, [request_refresh()])


def _agreed() -> bool:
    print("Remove anyway? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _get(model: type[Photo | PhotoFile | Source], what: str, **lookup: Any) -> Any:
    if (found := model.objects.filter(**lookup).first()) is None:
        raise CommandError(f"The collection has no {what}. Nothing was removed.")
    return found
