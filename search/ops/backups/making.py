"""Making a backup while the site runs: a copy of the data folder, the tables, and backup.json, which lists them.

What the data folder holds is found by looking, so a new kind of file is kept without being named here.
"""

import dataclasses
import json
import os
import shutil
import stat
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self
from urllib.parse import quote_from_bytes

from django.apps.registry import Apps
from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from search.common.errors import UnreadableInput
from search.common.progress import Progress, no_progress
from search.common.storage import DRAFTS, file_digest, write_atomically
from search.engine.parts import index_lock
from search.formats.files import printable_path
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

NAME, FILES, TABLES = "backup.json", "files", "tables"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Contents:
    format: int
    version: str
    made_at: str
    migrations: list[Migration]
    tables: dict[str, TableDump]
    digests: dict[str, str]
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


def kept_files() -> Iterator[tuple[str, os.stat_result]]:
    """Each file of the data folder that belongs in a backup, by its path from there."""
    home = settings.VISEARCH_HOME
    for folder, folders, names in os.walk(home, onerror=_unless_deleted, followlinks=True):
        prefix = f"{folder}{os.sep}".removeprefix(f"{home}{os.sep}")
        folders[:] = [name for name in folders if _is_kept(prefix, name)]
        for name in names:
            with suppress(FileNotFoundError):
                if _is_kept(prefix, name) and stat.S_ISREG((status := os.stat(os.path.join(folder, name))).st_mode):
                    yield prefix + name, status


class Mirror:
    """A copy of the kept files that can be brought up to date."""

    def __init__(self, folder: Path, *, link: bool) -> None:
        """`link` shares the files instead, where the disk allows it. They are replaced, never changed in place."""
        self._folder, self._link = folder, link
        self._copied: dict[str, tuple[int, int]] = {}

    def catch_up(self, progress: Progress, *, prune: bool) -> None:
        stamps = {name: (status.st_size, status.st_mtime_ns) for name, status in kept_files()}
        for name in self._copied.keys() - stamps.keys() if prune else ():
            (self._folder / name).unlink()
            del self._copied[name]
        changed = [name for name, stamp in stamps.items() if self._copied.get(name) != stamp]
        for done, name in enumerate(changed):
            progress("Copying files", done, len(changed))
            source = settings.VISEARCH_HOME / name
            try:
                self._copy(source, self._folder / name)
                self._copied[name] = stamps[name]
            except FileNotFoundError:
                if source.exists():
                    raise
                (self._folder / name).unlink(missing_ok=True)
                self._copied.pop(name, None)

    def _copy(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if self._link:
            with suppress(OSError):
                target.hardlink_to(source)
                return
        shutil.copy2(source, target)


def _is_kept(prefix: str, name: str) -> bool:
    if not prefix:
        return not any(fnmatchcase(name, pattern) for pattern in (DRAFTS, *settings.FILES_NOT_BACKED_UP))
    return not fnmatchcase(name, DRAFTS) and not (prefix == f"index{os.sep}" and name.endswith(".lock"))


def _unless_deleted(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def listed_files(backup: Path) -> dict[str, Path]:
    """The backup's files, by percent-encoded names, since a file's own need not be UTF-8."""
    paths = (path for part in (FILES, TABLES) for path in (backup / part).rglob("*") if path.is_file())
    return {quote_from_bytes(bytes(path.relative_to(backup)), safe="/ "): path for path in paths}


def digests_of(files: dict[str, Path], progress: Progress) -> dict[str, str]:
    digests: dict[str, str] = {}
    for name, path in files.items():
        progress("Reading the backup", len(digests), len(files))
        digests[name] = file_digest(path)
    return digests
