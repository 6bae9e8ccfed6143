"""Making a backup while the site runs: a copy of the data folder, the tables, their checksums, and backup.json.

Rows, files and checksums all pass through a few at a time, so memory does not grow with the collection.
"""

import dataclasses
import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Self
from urllib.parse import quote_from_bytes

from django.apps.registry import Apps
from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from search.common.errors import UnreadableInput
from search.common.progress import Progress, no_progress
from search.common.storage import file_digest, write_atomically
from search.engine.parts import index_lock
from search.formats.files import printable_path
from search.ops.backups.mirror import Mirror
from search.ops.backups.tables import (
    DATA_FORMAT,
    Migration,
    TableDump,
    applied_migrations,
    dump_tables,
    frozen_database,
    is_newer,
    models_after,
)

NAME, CHECKSUMS, FILES, TABLES = "backup.json", "checksums.txt", "files", "tables"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Contents:
    format: int
    version: str
    made_at: str
    migrations: list[Migration]
    tables: dict[str, TableDump]
    digests: dict[str, str]  # of CHECKSUMS, which lists the rest; or from version 0.1.0, of every file
    left_out: dict[str, int]  # the user's folders and CSVs, and how many originals each has outside the data folder

    @property
    def photos(self) -> int:
        return self.tables["search.photo"]["rows"] if "search.photo" in self.tables else 0

    def write(self, backup: Path) -> None:
        write_atomically(backup / NAME, [json.dumps(vars(self), indent=1).encode()], durable=True)

    @classmethod
    def read(cls, backup: Path) -> Self:
        try:
            values = json.loads((backup / NAME).read_bytes())
            values["migrations"] = [(app, name) for app, name in values["migrations"]]
            if not is_newer(values["format"], values["migrations"], MigrationLoader(None)):
                return cls(**values)
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise UnreadableInput(f"{printable_path(backup)} is not a backup: it has no readable {NAME}.") from error
        raise UnreadableInput("The backup was made by a newer version of visearch. Upgrade visearch to restore it.")


def back_up(target: Path, progress: Progress = no_progress) -> tuple[Path, Contents]:
    """Backs up into the new folder `target`. If that exists, a folder named after the time is made inside it."""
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
        with closing(Mirror(draft / FILES, link=link)) as mirror:
            contents = _fill(draft, mirror, progress)
        os.sync()  # far quicker than syncing the files one by one
        contents.write(draft)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return contents


def _fill(backup: Path, mirror: Mirror, progress: Progress) -> Contents:
    """Files are copied just before the database is frozen and again just after, so those that it names are there."""
    migrations = applied_migrations()
    apps = models_after(migrations)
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
    paths = chain((backup / TABLES).iterdir(), mirror)
    write_atomically(backup / CHECKSUMS, _checksums(backup, paths, len(tables) + len(mirror), progress))
    return Contents(
        format=DATA_FORMAT,
        version=settings.VISEARCH_VERSION,
        made_at=made_at.isoformat(timespec="seconds"),
        migrations=migrations,
        tables=tables,
        digests={CHECKSUMS: file_digest(backup / CHECKSUMS)},
        left_out=left_out,
    )


def _originals_elsewhere(apps: Apps) -> dict[str, int]:
    files = apps.get_model("search.PhotoFile")._base_manager.filter(photo__isnull=False, source__path__isnull=False)
    pairs = files.values_list("source__path", "path").iterator()
    counts = Counter(root for root, path in pairs if settings.VISEARCH_HOME not in path.parents)
    return {printable_path(root): count for root, count in sorted(counts.items())}


def _checksums(backup: Path, paths: Iterator[Path], total: int, progress: Progress) -> Iterator[bytes]:
    """Names are percent-encoded, since a file's own need not be UTF-8."""
    for done, path in enumerate(paths):
        progress("Reading the backup", done, total)
        yield f"{file_digest(path)} {quote_from_bytes(bytes(path.relative_to(backup)), safe='/ ')}\n".encode()
