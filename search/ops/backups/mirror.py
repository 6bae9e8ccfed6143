"""Copying the data folder while it changes. Its files are found by looking, so a new kind need not be named here."""

import os
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from django.conf import settings

from search.common.progress import Progress
from search.common.storage import DRAFTS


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
    """A copy of the kept files that can be brought up to date. Its lists are in a temporary file, not in memory."""

    def __init__(self, folder: Path, *, link: bool) -> None:
        """`link` shares the files instead, where the disk allows it. They are replaced, never changed in place."""
        self._folder, self._link = folder, link
        self._lists = sqlite3.connect("")
        for table in ("copied", "present", "changed"):
            self._lists.execute(f"CREATE TABLE {table} (name PRIMARY KEY, size, mtime_ns) WITHOUT ROWID")

    def close(self) -> None:
        self._lists.close()

    def __len__(self) -> int:
        return self._count("copied")

    def __iter__(self) -> Iterator[Path]:
        return (self._folder / os.fsdecode(name) for (name,) in self._lists.execute("SELECT name FROM copied"))

    def catch_up(self, progress: Progress, *, prune: bool) -> None:
        run = self._lists.execute
        self._lists.executescript("DELETE FROM present; DELETE FROM changed")
        stamps = ((os.fsencode(name), status.st_size, status.st_mtime_ns) for name, status in kept_files())
        self._lists.executemany("REPLACE INTO present VALUES (?, ?, ?)", stamps)
        if prune:
            for (name,) in run("SELECT name FROM copied EXCEPT SELECT name FROM present"):
                (self._folder / os.fsdecode(name)).unlink()
            run("DELETE FROM copied WHERE name NOT IN (SELECT name FROM present)")
        run("INSERT INTO changed SELECT * FROM present EXCEPT SELECT * FROM copied")
        total = self._count("changed")
        for done, row in enumerate(run("SELECT * FROM changed")):
            progress("Copying files", done, total)
            source, target = (folder / os.fsdecode(row[0]) for folder in (settings.VISEARCH_HOME, self._folder))
            try:
                self._copy(source, target)
                run("REPLACE INTO copied VALUES (?, ?, ?)", row)
            except FileNotFoundError:
                if source.exists():
                    raise
                target.unlink(missing_ok=True)
                run("DELETE FROM copied WHERE name = ?", row[:1])

    def _count(self, table: str) -> int:
        return int(self._lists.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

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
