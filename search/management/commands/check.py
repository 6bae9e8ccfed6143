from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.core.management.commands import check

from search.common.progress import progress_bar
from search.formats.text import visible
from search.management.base import PARTLY_DONE, VisearchCommand
from search.ops.checking.checks import Severity

SHOWN = 10


class Command(VisearchCommand, check.Command):
    help = "Look for missing, damaged and orphaned files. With --deploy, --tag or an app, check the settings alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--deep", action="store_true", help="read every file and all features, to find damage")
        parser.add_argument("--all", action="store_true", help=f"name every file, not just {SHOWN} for each problem")
        super().add_arguments(parser)

    def handle(self, *app_labels: Any, **options: Any) -> None:
        super().handle(*app_labels, **options)
        if options["deep"] or not (app_labels or options["deploy"] or options["tags"] or options["list_tags"]):
            self._check_data(deep=options["deep"], shown=None if options["all"] else SHOWN)

    def _check_data(self, *, deep: bool, shown: int | None) -> None:
        from search.ops.checking.checks import find_problems

        with progress_bar() as progress:
            found = find_problems(deep=deep, progress=progress)
        for problem, subjects in found.items():
            self.stdout.write(f"{problem.severity}: {problem.what}: {len(subjects):,}. {problem.remedy}")
            for subject in subjects[:shown]:
                self.stdout.write(f"  {visible(subject)}")
            if shown and len(subjects) > shown:
                self.stdout.write("  … --all names the rest.")
        severities = {problem.severity for problem in found}
        if Severity.ERROR in severities:
            raise CommandError("Some data is lost or damaged.")
        if Severity.WARNING in severities:
            raise CommandError("Some data needs attention.", returncode=PARTLY_DONE)
        self.stdout.write(
            "Nothing is missing or damaged." if deep else "Nothing is missing. --deep looks for damage too."
        )
