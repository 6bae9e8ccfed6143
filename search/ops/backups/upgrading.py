"""Bringing stored data up to this version when a command starts, or refusing to touch it."""

import logging
import re
import shutil
import time
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from search.common.storage import write_atomically
from search.ops.backups.identity import refuse_a_mismatch, tie_folder_to_database
from search.ops.backups.tables import DATA_FORMAT, is_newer

logger = logging.getLogger(__name__)

RESTORING = "restoring"  # a file in the data folder, until the restore is complete
KEPT = timedelta(days=7)  # no longer, as the backup still holds the photos that are deleted afterwards
_OWN_BACKUP = re.compile(r"before-upgrading-visearch-[0-9-]{17}(\.\w+\.unfinished)?")  # a renamed one stays


def upgrade(*, backed_up: bool = False) -> None:
    """Call while holding the data folder's set-up lock."""
    executor = MigrationExecutor(connection)
    applied, stored_format = executor.loader.applied_migrations, _stored_format()
    if is_newer(stored_format or 0, applied, executor.loader):
        raise ImproperlyConfigured(
            f"The data in {settings.VISEARCH_HOME} was written by a newer version of visearch than this one "
            f"({settings.VISEARCH_VERSION}), and has not been touched. Upgrade visearch, or restore an older backup."
        )
    if not (restoring := settings.VISEARCH_HOME / RESTORING).exists():
        refuse_a_mismatch()
    elif not applied:  # filling the database is a restore's last step
        raise ImproperlyConfigured(f"Restoring into {restoring.parent} was cut short. Run `visearch restore` again.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        from django.core.management import call_command

        if applied and not backed_up and _has_data():
            _back_up_first()
        call_command("migrate", verbosity=0, interactive=False)
    tie_folder_to_database()
    restoring.unlink(missing_ok=True)
    if stored_format != DATA_FORMAT:
        write_atomically(_format_file(), [f"{DATA_FORMAT}\n".encode()], durable=True)


def delete_old_backups() -> None:
    for backup in _backups_folder().glob("*"):
        if _OWN_BACKUP.fullmatch(backup.name) and time.time() - backup.stat().st_mtime > KEPT.total_seconds():
            shutil.rmtree(backup)


def _format_file() -> Path:
    return Path(settings.VISEARCH_HOME, "format")


def _backups_folder() -> Path:
    return Path(settings.VISEARCH_HOME, "backups")


def _stored_format() -> int | None:
    try:
        return int(_format_file().read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise ImproperlyConfigured(f"{_format_file()} is damaged: it should hold the data's version.") from error


def _has_data() -> bool:
    """False if the very first start was cut short."""
    return "search_photo" in connection.introspection.table_names()


def _back_up_first() -> None:
    from search.ops.backups.making import timed_name, write_backup

    target = _backups_folder() / f"before-upgrading-{timed_name()}"
    target.parent.mkdir(exist_ok=True)
    logger.warning("The database needs upgrading. First it is backed up to %s, for %s days.", target, KEPT.days)
    write_backup(target, link=True)
