"""What the commands share: their base class, and running jobs and saying how they went."""

import sys
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from search.common.errors import UnreadableInput
from search.common.outages import WorkerError
from search.common.progress import progress_bar
from search.formats.text import visible
from search.jobs import run_to_completion
from search.models import Job, JobNote, Photo, PhotoFile
from search.models.jobs import REFRESH

PARTLY_DONE = 3  # exit status; 1 is failure, and 2 is wrong usage
_DUPLICATES_SHOWN = 20


class VisearchCommand(BaseCommand):
    """Starts quickly, hides Django's own options, and turns bad input into a message and exit status 1."""

    _called_from_command_line: bool  # Django sets it
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CommandError, UnreadableInput, WorkerError) as error:
            failure = error if isinstance(error, CommandError) else CommandError(str(error))
        if options.get("traceback") or not self._called_from_command_line:
            raise failure
        self.stderr.write(f"visearch: {failure}")  # Django would put the exception's name in front
        sys.exit(failure.returncode)


def find_curator(username: str | None) -> User:
    """The name may be left out when there is only one."""
    curators = {user.username: user for user in User.objects.order_by("username")}
    if not curators:
        raise CommandError("There is no curator yet. Run `visearch serve` and open the link that it prints.")
    if username is None and len(curators) == 1:
        [username] = curators
    if username not in curators:
        raise CommandError(f"Name one of the curators: {', '.join(curators)}.")
    return curators[username]


def run_and_report(
    command: BaseCommand, jobs: Iterable[Job], *, about_photos: bool = True, then: Iterable[str] = ()
) -> None:
    """Summaries go to standard output and problems to standard error. Raises CommandError unless all went well.

    Jobs of the kinds in `then`, which these may queue, are waited for too.
    """
    from search.engine.weights import weights_state

    with progress_bar() as progress:
        finished = run_to_completion(jobs, progress)
        if later := list(Job.objects.unfinished().filter(kind__in=then)):
            finished += run_to_completion(later, progress)
    problems = sum(_report(command, job) for job in finished)
    if about_photos and not (weights := weights_state()).ready:
        command.stderr.write(weights.message)
    if about_photos:
        command.stdout.write(f"Photos in the collection: {Photo.objects.count():,}")
    sources = [job.source_id for job in finished if job.source_id]
    if failed := [job for job in finished if job.state == Job.State.FAILED]:
        raise CommandError("\n".join(visible(f"{job.title} failed: {job.error}") for job in failed))
    if problems and sources and not PhotoFile.objects.filter(source__in=sources).exists():
        raise CommandError("No photo could be added.")
    if problems:
        raise CommandError(f"Finished, apart from the problems above ({problems:,}).", returncode=PARTLY_DONE)


def _report(command: BaseCommand, job: Job) -> int:
    """Gives the number of problems."""
    problems = job.notes.filter(level__in=JobNote.TROUBLES).order_by("pk")
    for problem in problems:
        command.stderr.write(visible(f"{problem.level}: {'' if problem.file else f'{job.title}: '}{problem}"))
    for guess in job.notes.filter(level=JobNote.Level.GUESS):
        command.stderr.write(visible(f"{guess} If that is wrong, add it again with --encoding."))
    for duplicate in job.notes.filter(level=JobNote.Level.DUPLICATE).order_by("pk")[:_DUPLICATES_SHOWN]:
        command.stdout.write(visible(f"duplicate: {duplicate}"))
    if job.summary or (job.kind != REFRESH and job.state == Job.State.DONE):
        command.stdout.write(visible(f"{job.title}: {job.summary or 'nothing to do'}."))
    return len(problems)
