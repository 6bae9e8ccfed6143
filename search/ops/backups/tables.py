"""The database as one file of JSON lines for each table. Models come from the migrations that it has had."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

from django.apps.registry import Apps
from django.conf import settings
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from search.common.progress import Progress
from search.models.fields import PathField, path_to_text

DATA_FORMAT = 1  # of the data folder's files, and of a backup; the database's version is its list of migrations
Migration = tuple[str, str]  # app and name
_ROWS_AT_ONCE = 200


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_newer(data_format: int, migrations: Iterable[Migration], loader: MigrationLoader) -> bool:
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    return data_format > DATA_FORMAT or not set(migrations) <= loader.disk_migrations.keys() | replaced


class TableDump(TypedDict):
    columns: list[str]
    rows: int
    last_id: int | None  # removed photos are still named by id, so no id may be given out twice


@contextmanager
def frozen_database() -> Iterator[None]:
    """Reads see the database as it was at this moment, and writers do not wait for them."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            cursor.execute("SELECT count(*) FROM django_migrations")  # the first read fixes the moment
            yield
        finally:
            cursor.execute("ROLLBACK")


def models_after(migrations: Iterable[Migration]) -> Apps:
    loader = MigrationLoader(connection)
    return loader.project_state([key for key in migrations if key in loader.graph.nodes]).apps


def dump_tables(apps: Apps, folder: Path, progress: Progress) -> dict[str, TableDump]:
    folder.mkdir()
    tables: dict[str, TableDump] = {}
    for name, model in (found := _models(apps)).items():
        progress("Copying the database", len(tables), len(found))
        table = TableDump(
            columns=[field.attname for field in model._meta.concrete_fields], rows=0, last_id=_last_id(model)
        )
        with (folder / f"{name}.jsonl").open("w", encoding="ascii") as file:
            for row in model._base_manager.order_by("pk").values_list(*table["columns"]).iterator(_ROWS_AT_ONCE):
                file.write(json.dumps(row, default=_to_text) + "\n")
                table["rows"] += 1
        tables[name] = table
    return tables


def load_tables(migrations: list[Migration], tables: dict[str, TableDump], folder: Path, progress: Progress) -> None:
    """Fills a database that has no tables. It is one transaction, so a failure leaves it empty."""
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    plan = [step for step in executor.migration_plan(latest) if (step[0].app_label, step[0].name) in migrations]
    # SQLite changes no schema while it checks foreign keys, and cannot stop checking inside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        apps = executor.migrate(latest, plan).apps
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")  # migrations make some immediate
        for done, (name, table) in enumerate(tables.items()):
            progress("Filling the database", done, len(tables))
            _load(apps.get_model(name), table, folder / f"{name}.jsonl")
        connection.check_constraints()


def _models(apps: Apps) -> dict[str, type[models.Model]]:
    every = {model._meta.label_lower: model for model in apps.get_models(include_auto_created=True)}
    return {name: model for name, model in every.items() if name not in settings.TABLES_NOT_BACKED_UP}


def _to_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return path_to_text(value) if isinstance(value, Path) else str(value)


def _load(model: type[models.Model], table: TableDump, path: Path) -> None:
    """Plain SQL, since saving through a model would put today's date in its `auto_now_add` columns."""
    quote = connection.ops.quote_name
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[column] for column in table["columns"]]
    columns, marks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    with path.open(encoding="ascii") as file, connection.cursor() as cursor:
        rows = ([*map(_to_column, fields, json.loads(line))] for line in file)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})", batch)
    if table["last_id"]:
        _set_last_id(model, table["last_id"])


def _to_column(field: "models.Field[Any, Any]", value: Any) -> Any:
    if isinstance(field, PathField) or (value is None and field.null):
        return value
    return field.get_db_prep_value(field.to_python(value), connection)


def _last_id(model: type[models.Model]) -> int | None:
    if not (field := model._meta.auto_field):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            sequence = [model._meta.db_table, field.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", sequence)
        last: int | None = cursor.fetchone()[0]
    return last


def _set_last_id(model: type[models.Model], last: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, model._meta.pk.column, last])
