"""Checking the database, the index and the model."""

from collections.abc import Iterator

from django.db import IntegrityError, connection

from search.checking.findings import REFRESH, Finding, Problem, Severity
from search.engine.parts import damaged_files, unlisted_parts
from search.engine.quality import current_quality
from search.engine.weights import graph_path, weights_state
from search.models import IndexEntry, IndexPart, Job
from search.progress import Progress
from search.reading.files import printable_path

DATABASE = Problem(Severity.ERROR, "Faults in the database", "Restore a backup.")
INDEX = Problem(Severity.WARNING, "Index files missing or damaged", REFRESH)
MODEL = Problem(Severity.WARNING, "Model files damaged", REFRESH)
UNINDEXED = Problem(Severity.WARNING, "Photos that cannot be found by searching", "`visearch refresh` indexes them.")
ORPHAN = Problem(Severity.NOTE, "Orphaned files", "The next refresh deletes derived ones, and sets the rest aside.")
KEPT_ASIDE = Problem(
    Severity.NOTE,
    "Folders of files that were set aside",
    "The database knew nothing of them. Add the photos that you want again, and delete the rest.",
)


def check_database(deep: bool, progress: Progress) -> Iterator[Finding]:
    """PostgreSQL has tools of its own for this."""
    if not deep or connection.vendor != "sqlite":
        return
    progress("Checking the database", 0, 0)
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA integrity_check")
        yield from (Finding(DATABASE, fault) for (fault,) in cursor.fetchall() if fault != "ok")
    try:
        connection.check_constraints()
    except IntegrityError as error:
        yield Finding(DATABASE, str(error))


def check_index(deep: bool, progress: Progress) -> Iterator[Finding]:
    progress("Checking the index", 0, 0)
    yield from (Finding(INDEX, name) for name in damaged_index_files(deep))
    if not Job.objects.unfinished().exists():  # otherwise these are work in progress
        waiting = IndexEntry.objects.filter(segment=None).values_list("photo_id", "photo__name")
        yield from (Finding(UNINDEXED, f"photo {photo_id}, {name}") for photo_id, name in waiting)
        yield from (Finding(ORPHAN, f"index/{folder.name}") for folder in unlisted_parts())


def check_model(deep: bool, progress: Progress) -> Iterator[Finding]:
    if weights_state().damaged:
        yield Finding(MODEL, printable_path(graph_path(current_quality().model)))


def damaged_index_files(deep: bool) -> list[str]:
    found = {part.name: damaged_files(part, deep=deep) for part in IndexPart.objects.all()}
    still_listed = IndexPart.objects.order_by("name").values_list("name", flat=True)  # some may have been merged
    return [f"index/{part}/{name}" for part in still_listed for name in found.get(part, ())]
