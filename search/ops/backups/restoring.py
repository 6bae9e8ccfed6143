"""Restoring a backup into a new data folder and an empty database, of either kind."""

import os
import shutil
from pathlib import Path

from django.conf import settings
from django.db import connection
from filelock import FileLock

from search.common.errors import UnreadableInput
from search.common.progress import Progress, no_progress
from search.formats.files import printable_path
from search.ops.backups.making import FILES, TABLES, Contents, digests_of, kept_files, listed_files
from search.ops.backups.tables import load_tables
from search.ops.backups.upgrading import RESTORING, upgrade


def restore(backup: Path, progress: Progress = no_progress) -> Contents:
    """If it is interrupted, the data folder can be used for nothing but restoring again."""
    home, contents = settings.VISEARCH_HOME, Contents.read(backup)
    with FileLock(home / "setup.lock"):  # commands that start meanwhile wait
        _refuse_to_overwrite()
        files = _verified(backup, contents, progress)
        (home / RESTORING).touch()
        for done, path in enumerate(files):
            progress("Copying files", done, len(files))
            target = home / path.relative_to(backup / FILES)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target)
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


def _verified(backup: Path, contents: Contents, progress: Progress) -> list[Path]:
    """The files to copy. Any that a file manager has added to the backup are passed over."""
    present = {name: path for name, path in listed_files(backup).items() if name in contents.digests}
    found = digests_of(present, progress)
    if bad := [name for name, digest in contents.digests.items() if found.get(name) != digest]:
        raise UnreadableInput(
            f"The backup is damaged, so nothing was restored. Files missing or changed: {len(bad):,}, "
            f"such as {printable_path(bad[0])}."
        )
    return [path for path in present.values() if path.is_relative_to(backup / FILES)]
