"""Copying a data folder that is in use. What the folder holds is found by looking, so a new kind of file is kept."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from django.conf import settings

from search.progress import Progress
from search.storage import DRAFTS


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
