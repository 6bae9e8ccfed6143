"""Which version of visearch wrote some data, and whether this one can read it."""

from collections.abc import Iterable

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

DATA_FORMAT = 1  # of the data folder's files, and of a backup; the database's version is its list of migrations

Migration = tuple[str, str]  # app and name


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_newer(data_format: int, migrations: Iterable[Migration], loader: MigrationLoader) -> bool:
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    return data_format > DATA_FORMAT or not set(migrations) <= loader.disk_migrations.keys() | replaced
