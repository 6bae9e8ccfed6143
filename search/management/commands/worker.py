import signal
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from search.jobs.supervisor import keep_working
from search.management.base import VisearchCommand


class Command(VisearchCommand):
    help = "Run background jobs until stopped. `serve`, `add` and `refresh` start a worker themselves if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        default = settings.VISEARCH_WORKERS or settings.VISEARCH_CORES
        parser.add_argument("--processes", type=int, default=default, metavar="N", help="default: one for each core")

    def handle(self, *args: Any, processes: int, **options: Any) -> None:
        if processes < 1:
            raise CommandError("--processes must be 1 or more.", returncode=2)
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        self.stdout.write(f"Working for {settings.VISEARCH_HOME}. Press Ctrl-C to stop.")
        self.stdout.flush()
        keep_working(stop, processes)
