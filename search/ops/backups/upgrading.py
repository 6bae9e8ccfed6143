"""Opening stored data when a command starts: it is brought up to this version, or left untouched with an error.

The data folder is tied to its database by a name that both hold. Beside any other database, its files would all look
like leftovers.
"""

import logging
import re
import shutil
import time
import uuid
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from search.common.storage import write_atomically
from search.models import Identity, IndexPart
from search.models.revision import forget_changes
from search.ops.backups.tables import DATA_FORMAT, is_newer

logger = logging.getLogger(__name__)
RESTORING = "restoring"  # a file in the data folder, until the restore is complete
KEPT = timedelta(days=7)  # no longer, as the backup still holds the photos that are deleted afterwards
_OWN_BACKUP = re.compile(r"before-upgrading-visearch-[0-9-]{17}(\.\w+\.unfinished)?")  # a renamed one stays

_FOLDERS_OF_PHOTOS = ("previews", "sources", "albums", "contributions")
_TABLES_OF_PHOTOS = ("search_source", "geo_album", "geo_contribution")
_MISMATCH_ADVICE = (
    "Nothing was changed. Check VISEARCH_HOME and DATABASE_URL. To change databases, "
    "run `visearch backup` with the old one, then `visearch restore` into a new data folder."
)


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
        forget_changes()  # a migration changes photos without recording it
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


def refuse_a_mismatch() -> None:
    """The database may be empty, or not migrated yet."""
    home = settings.VISEARCH_HOME
    if not (name := _first("name", Identity._meta.db_table)):
        if cause := _evidence_of_a_mismatch():
            raise ImproperlyConfigured(f"{home} {cause}. {_MISMATCH_ADVICE}")
    elif name != _folders_identity():
        raise ImproperlyConfigured(
            f"{home} and the database do not belong together. {_MISMATCH_ADVICE} "
            f"If you are sure that this is the database's folder, put the line {name} in {_identity_file()}."
        )


def tie_folder_to_database() -> None:
    """The file is written first, so that a start which is cut short leaves a database that can still be tied."""
    if not Identity.objects.exists():
        name = f"{connection.vendor}-{uuid.uuid4()}"
        write_atomically(_identity_file(), [f"{name}\n".encode()], durable=True)
        Identity.objects.create(name=name)


def _evidence_of_a_mismatch() -> str | None:
    """For a database with no identity: a new one, or one from version 0.1.0."""
    home = settings.VISEARCH_HOME
    if connection.vendor == "sqlite" and _folders_identity().startswith("postgresql"):
        return "belongs to a PostgreSQL database, but DATABASE_URL names none"
    if not any(_first("id", table) for table in _TABLES_OF_PHOTOS):
        files = (path for name in _FOLDERS_OF_PHOTOS for path in (home / name).rglob("*") if path.is_file())
        return "holds photos, but the database is empty" if any(files) else None
    if _first("id", "search_photo") and connection.vendor != "sqlite" and not (home / "format").exists():
        return "is new, but the database holds photos"
    parts = {about.parent.name for about in home.glob("index/*/about.json")}
    if parts and IndexPart.objects.exists() and not IndexPart.objects.filter(name__in=parts).exists():
        return "holds the index of another database"
    return None


def _first(column: str, table: str) -> object:
    with connection.cursor() as cursor:
        if table not in connection.introspection.table_names(cursor):
            return None
        cursor.execute(f"SELECT {column} FROM {table} LIMIT 1")
        return (cursor.fetchone() or [None])[0]


def _identity_file() -> Path:
    return Path(settings.VISEARCH_HOME, "identity")


def _folders_identity() -> str:
    return _identity_file().read_text(errors="replace").strip() if _identity_file().exists() else ""
