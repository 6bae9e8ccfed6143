from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from django.core.management.base import CommandError, DjangoHelpFormatter

from search.common.progress import progress_bar
from search.management.base import VisearchCommand

# Written out, since importing the methods would make --help slow. A test keeps it in step with them.
METHOD_NAMES = {
    "Indexes": "bow, bow-small, hamming, wgc, hamming-wgc, vlad, fmh, fmh-small, scene-maps",
    "With verification": "spatial, soft, learnt, learnt-linear, fmh-spatial",
    "Query expansion": "expansion, soft-expansion, expansion-iterative, expansion-scene",
    "Assigning words": "exact, kmeans-tree, kd-trees, lsh",
    "Detectors": "sift, edges, medial, mser",
    "Matchers": "hough-ransac, hough, ransac, fast-spatial, ratio, spectral",
}


class _Formatter(DjangoHelpFormatter, RawDescriptionHelpFormatter):
    """Keeps the lines of the list of methods."""


class Command(VisearchCommand):
    help = "Measure accuracy on photo sets whose answers are known. Your own collection is not touched."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.formatter_class = _Formatter
        parser.epilog = "methods:" + "".join(f"\n  {kind + ':':<20}{names}" for kind, names in METHOD_NAMES.items())
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="several share one collection")
        parser.add_argument(
            "--method",
            action="extend",
            type=lambda names: names.split(","),
            metavar="NAME[,NAME...]",
            help="measure these methods, from the list below, instead of the default",
        )
        parser.add_argument("--gazetteer", nargs="+", type=Path, metavar="FILE", help="tables to load first")
        parser.add_argument("--world", action="store_true", help="install the world first, so that photos are guessed")
        parser.add_argument("--sights", type=Path, metavar="FILE", help="as --world, with this table and not Wikidata")
        parser.add_argument("--home", type=Path, metavar="DIR", help="keep the index here, so that reruns only query")
        parser.add_argument("--report", type=Path, metavar="PATH", help="the HTML report (default: a temporary file)")
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")
        parser.add_argument("--inside-home", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        from geo.evaluation import running
        from geo.evaluation.sets import read_set

        methods, gazetteer, home, report = (options[name] for name in ("method", "gazetteer", "home", "report"))
        if methods and (gazetteer or home):
            raise CommandError("A method is built in memory and names nothing, so it takes no --home or --gazetteer.")
        world = {name: options[name] for name in ("world", "sights")}
        if methods and any(world.values()):
            raise CommandError("A method does not guess, so it takes no --world or --sights.")
        running.check_report(report)
        sets = [read_set(folder) for folder in options["folders"]]
        if methods or options["inside_home"]:
            with progress_bar() as progress:
                if methods:
                    summary = running.evaluate_methods(sets, methods, report, progress)
                else:
                    summary = running.evaluate_collection(sets, report, progress)
            self.stdout.write(summary.as_json() if options["json"] else summary.as_text())
            return
        try:
            running.evaluate_in_scratch_home(sets, gazetteer, home, report, as_json=options["json"], **world)
        except CalledProcessError as error:
            raise CommandError("The evaluation stopped, for the reason above.") from error
