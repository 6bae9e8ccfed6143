"""Running jobs from a command, and saying how they went."""

from collections.abc import Iterable

from django.core.management.base import BaseCommand, CommandError

from search.common.progress import progress_bar
from search.formats.text import visible
from search.jobs import run_to_completion
from search.models import Job, JobNote, Photo, PhotoFile
from search.models.jobs import REFRESH

PARTLY_DONE = 3  # exit status; 1 is failure, and 2 is wrong usage
_DUPLICATES_SHOWN = 20


def run_and_report(command: BaseCommand, jobs: Iterable[Job]) -> None:
    """Summaries go to standard output and problems to standard error. Raises CommandError unless all went well."""
    from search.engine.weights import weights_state

    with progress_bar() as progress:
        finished = run_to_completion(jobs, progress)
    problems = sum(_report(command, job) for job in finished)
    if not (weights := weights_state()).ready:
        command.stderr.write(weights.message)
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
