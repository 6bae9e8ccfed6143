"""Running every check."""

from collections import defaultdict

from django.conf import settings
from django.db import DatabaseError

from search.common.progress import Progress, no_progress
from search.formats.files import printable_path
from search.jobs.kinds import listed
from search.ops.checking.checks import DATABASE, KEPT_ASIDE, ORPHAN, Problem, Severity
from search.ops.checking.orphans import SET_ASIDE, find_orphans


def find_problems(*, deep: bool, progress: Progress = no_progress) -> dict[Problem, list[str]]:
    """What each problem was found in, the gravest first. Nothing is changed."""
    found: dict[Problem, list[str]] = defaultdict(list)
    try:
        for check in listed("CHECKS"):
            for problem, subject in check(deep, progress):
                found[problem].append(subject)
        for path in find_orphans():
            found[ORPHAN].append(printable_path(path.relative_to(settings.VISEARCH_HOME)))
    except DatabaseError as error:
        found[DATABASE].append(f"The check could not be finished: {error}")
    for folder in sorted(settings.VISEARCH_HOME.glob(f"{SET_ASIDE}/*/")):
        found[KEPT_ASIDE].append(printable_path(folder))
    return dict(sorted(found.items(), key=lambda item: list(Severity).index(item[0].severity)))
