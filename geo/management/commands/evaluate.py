import json
from argparse import SUPPRESS, ArgumentParser
from dataclasses import asdict
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from django.core.management.base import CommandError

from search.management.base import VisearchCommand
from search.progress import progress_bar
from search.reading.files import printable_name, printable_path


class Command(VisearchCommand):
    help = "Measure accuracy on photo sets whose answers are known. Your own collection is not touched."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="several share one collection")
        parser.add_argument("--gazetteer", nargs="+", type=Path, metavar="FILE", help="tables to load first")
        parser.add_argument("--home", type=Path, metavar="DIR", help="keep the index here, so that reruns only query")
        parser.add_argument("--report", type=Path, metavar="PATH", help="the HTML report (default: a temporary file)")
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")
        parser.add_argument("--inside-home", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        from geo.evaluation.home import measure_in_scratch_home

        folders, report = options["folders"], options["report"]
        if options["inside_home"]:
            self._measure(folders, report, as_json=options["json"])
            return
        try:
            measure_in_scratch_home(folders, options["gazetteer"], options["home"], report, as_json=options["json"])
        except CalledProcessError as error:
            raise CommandError("The evaluation stopped, for the reason above.") from error

    def _measure(self, folders: list[Path], report: Path, *, as_json: bool) -> None:
        from geo.evaluation.measuring import measure
        from geo.evaluation.report import write_report
        from geo.evaluation.sets import read_set
        from search.engine.weights import weights_state
        from search.models import Photo

        with progress_bar() as progress:
            results = [measure(read_set(folder), progress) for folder in folders]
        photos, weights = Photo.objects.count(), weights_state()
        write_report(report, results, photos)
        if not weights.ready:
            self.stderr.write(f"These figures are for SIFT alone. {weights.message}")
        if as_json:
            sets = [
                {"folder": printable_path(r.photo_set.folder), "figures": {k: asdict(f) for k, f in r.figures.items()}}
                for r in results
            ]
            summary = {"photos": photos, "weights": weights.ready, "report": printable_path(report), "sets": sets}
            self.stdout.write(json.dumps(summary, indent=2))
            return
        for result in results:
            name = printable_name(result.photo_set.folder)
            self.stdout.write(f"{name}: {len(result.outcomes):,} queries in a collection of {photos:,} photos")
            for figure in result.figures.values():
                self.stdout.write(f"  {figure.label:<56}{figure}")
        self.stdout.write(f"Report: {printable_path(report)}")
