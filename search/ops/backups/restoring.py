"""Restoring a backup into a new data folder and an empty database, of either kind."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.db import connection
from filelock import FileLock

from search.common.errors import UnreadableInput
from search.common.progress import Progress, no_progress
from search.common.storage import file_digest
from search.formats.files import printable_path
from search.ops.backups.making import CHECKSUMS, FILES, TABLES, Contents
from search.ops.backups.mirror import kept_files
from search.ops.backups.tables import load_tables
from search.ops.backups.upgrading import RESTORING, upgrade


def restore(backup: Path, progress: Progress = no_progress) -> Contents:
    """If it is interrupted, the data folder can be used for nothing but restoring again."""
    home, contents = settings.VISEARCH_HOME, Contents.read(backup)
    with FileLock(home / "setup.lock"):  # commands that start meanwhile wait
        _refuse_to_overwrite()
        total = _verify(backup, contents, progress)
        (home / RESTORING).touch()
        for done, (name, _) in enumerate(_listed(backup, contents)):
            progress("Copying files", done, total)
            if name.is_relative_to(FILES):
                target = home / name.relative_to(FILES)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(backup / name, target)
        os.sync()
        load_tables(contents.migrations, contents.tables, backup / TABLES, progress)
        upgrade(backed_up=True)
    return contents


def _refuse_to_overwrite() -> None:
    home = settings.VISEARCH_HOME
    advice = "Set VISEARCH_HOME to a new folder"
    if connection.introspection.table_names():
        advice = advice if connection.vendor == "sqlite" else "Set DATABASE_URL to a new database"
        raise UnreadableInput(f"The database is in use already, and nothing is overwritten. {advice}.")
    if not (home / RESTORING).exists() and any(name != "secret-key" for name, _ in kept_files()):
        raise UnreadableInput(f"{printable_path(home)} has files in it, and nothing is overwritten. {advice}.")


def _listed(backup: Path, contents: Contents) -> Iterator[tuple[Path, str]]:
    """Each file's path in the backup, and its digest. Any that a file manager has added are passed over."""
    for name, digest in contents.digests.items():
        yield _decoded(name), digest
    if CHECKSUMS in contents.digests and _is_sound(backup, Path(CHECKSUMS), contents.digests[CHECKSUMS]):
        with (backup / CHECKSUMS).open(encoding="ascii", errors="replace") as lines:
            for line in lines:
                digest, _, name = line.removesuffix("\n").partition(" ")
                yield _decoded(name), digest


def _decoded(name: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(name)))


def _is_sound(backup: Path, name: Path, digest: str) -> bool:
    inside = not name.is_absolute() and ".." not in name.parts
    return inside and (backup / name).is_file() and file_digest(backup / name) == digest


def _verify(backup: Path, contents: Contents, progress: Progress) -> int:
    """Gives the number of files."""
    total, bad, example = sum(1 for _ in _listed(backup, contents)), 0, Path()
    for done, (name, digest) in enumerate(_listed(backup, contents)):
        progress("Reading the backup", done, total)
        if not _is_sound(backup, name, digest):
            bad, example = bad + 1, name
    if bad:
        raise UnreadableInput(
            f"The backup is damaged, so nothing was restored. Files missing or changed: {bad:,}, "
            f"such as {printable_path(example)}."
        )
    return total
