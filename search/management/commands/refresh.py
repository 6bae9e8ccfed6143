from argparse import ArgumentParser
from typing import Any

from search.collection import rescan
from search.jobs import request_mending
from search.management.base import VisearchCommand, run_and_report
from search.models import Source
from search.models.jobs import MEANINGS


class Command(VisearchCommand):
    help = "Bring the index, landmarks and previews up to date. Whatever is missing or damaged is made again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--rescan", action="store_true", help="first look for changes in every folder and CSV")

    def handle(self, *args: Any, **options: Any) -> None:
        sources = Source.objects.filter(path__isnull=False) if options["rescan"] else Source.objects.none()
        run_and_report(self, [*map(rescan, sources), request_mending()], then=[MEANINGS])
