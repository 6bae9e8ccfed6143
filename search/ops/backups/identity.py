"""Ties the data folder to its database. Beside any other database, its files would all look like leftovers."""

import uuid
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from search.common.storage import write_atomically
from search.models import Identity, IndexPart

_FOLDERS_OF_PHOTOS = ("previews", "sources", "albums", "contributions")
_TABLES_OF_PHOTOS = ("search_source", "geo_album", "geo_contribution")
_ADVICE = (
    "Nothing was changed. Check VISEARCH_HOME and DATABASE_URL. To change databases, "
    "run `visearch backup` with the old one, then `visearch restore` into a new data folder."
)


def refuse_a_mismatch() -> None:
    """The database may be empty, or not migrated yet."""
    home = settings.VISEARCH_HOME
    if not (name := _first("name", Identity._meta.db_table)):
        if cause := _evidence_of_a_mismatch():
            raise ImproperlyConfigured(f"{home} {cause}. {_ADVICE}")
    elif name != _folders_identity():
        raise ImproperlyConfigured(
            f"{home} and the database do not belong together. {_ADVICE} "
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
