"""Making a backup, while the site runs."""

import os
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.utils import timezone

from search.common.errors import UnreadableInput
from search.common.progress import Progress, no_progress
from search.engine.parts import index_lock
from search.formats.files import printable_path
from search.ops.backups.contents import FILES, NAME, TABLES, Contents, Mirror, digests_of, listed_files
from search.ops.backups.tables import DATA_FORMAT, applied_migrations, dump_tables, frozen_database, models_after


def back_up(target: Path, progress: Progress = no_progress) -> tuple[Path, Contents]:
    """Into a new folder. If `target` exists, that is made inside it and named after the time."""
    target = target.expanduser().resolve()
    if target.is_relative_to(settings.VISEARCH_HOME):
        raise UnreadableInput("A backup inside the data folder would be lost with it. Choose another place.")
    if (target / NAME).exists() or target.is_file():
        raise UnreadableInput(f"{printable_path(target)} exists already, and is not overwritten.")
    if target.exists():
        target /= timed_name()
    return target, write_backup(target, progress)


def timed_name() -> str:
    return f"visearch-{timezone.now():%Y-%m-%d-%H%M%S}"


def write_backup(target: Path, progress: Progress = no_progress, *, link: bool = False) -> Contents:
    """The folder gets its name only when it is complete."""
    draft = Path(tempfile.mkdtemp(prefix=f"{target.name}.", suffix=".unfinished", dir=target.parent))
    try:
        contents = _fill(draft, progress, link)
        os.sync()  # far quicker than syncing the files one by one
        contents.write(draft)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return contents


def _fill(backup: Path, progress: Progress, link: bool) -> Contents:
    """Files are copied just before the database is frozen and again just after, so those that it names are there."""
    migrations = applied_migrations()
    apps = models_after(migrations)
    mirror = Mirror(backup / FILES, link=link)
    mirror.catch_up(progress, prune=True)
    with ExitStack() as stack:
        progress("Waiting for the index", 0, 0)
        with index_lock("adding"):
            mirror.catch_up(progress, prune=True)
            stack.enter_context(frozen_database())
            mirror.catch_up(progress, prune=False)
        made_at = timezone.now()
        tables = dump_tables(apps, backup / TABLES, progress)
        left_out = _originals_elsewhere(apps) if "search.photofile" in tables else {}
    return Contents(
        format=DATA_FORMAT,
        version=settings.VISEARCH_VERSION,
        made_at=made_at.isoformat(timespec="seconds"),
        migrations=migrations,
        tables=tables,
        digests=digests_of(listed_files(backup), progress),
        left_out=left_out,
    )


def _originals_elsewhere(apps: Apps) -> dict[str, int]:
    files = apps.get_model("search.PhotoFile")._base_manager.filter(photo__isnull=False, source__path__isnull=False)
    counts = Counter(
        root for root, path in files.values_list("source__path", "path") if settings.VISEARCH_HOME not in path.parents
    )
    return {printable_path(root): count for root, count in sorted(counts.items())}
