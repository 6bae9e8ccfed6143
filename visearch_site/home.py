"""The data folder: where it is, and making it ready for use."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import django
import platformdirs
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from search.common.outages import is_disk_full
from visearch_site import environment

PRIVATE_UMASK = 0o077  # what a data folder holds is private even if the folder is not
# A data folder has several of these, even one whose first start was cut short.
_MARKS = {"setup.lock", "secret-key", "visearch.sqlite3", "identity", "format"}
# What visearch may leave in a folder before that, and what systems put in an empty one.
_NOBODYS = {"secret-key.new", "made-by-evaluate", "weights-failure.txt", "lost+found", ".DS_Store"}


def home_folder() -> Path:
    return environment.folder("VISEARCH_HOME") or platformdirs.user_data_path("visearch", appauthor=False).resolve()


def secret_key() -> str:
    """Commands that need no data folder sign nothing that outlives them, so any key will do for those."""
    stored = home_folder() / "secret-key"
    return environment.text("VISEARCH_SECRET_KEY") or (stored.read_text() if stored.exists() else _new_key())


def prepare_home(*, migrate: bool = True, own_logging: bool = True) -> None:
    """Start Django on a folder that is ready, even if it is new or another process is doing the same."""
    from filelock import FileLock

    home = home_folder()
    key = home / "secret-key"
    os.umask(PRIVATE_UMASK)
    try:
        home.mkdir(parents=True, exist_ok=True)
        _refuse_a_foreign_folder(home, names := set(os.listdir(home)))
        if not names:
            with suppress(PermissionError):
                home.chmod(0o700)
        lock = FileLock(home / "setup.lock")
        lock.acquire()
    except OSError as error:
        raise ImproperlyConfigured(f"{home} cannot hold visearch's data: {error.strerror}.") from error
    try:
        if not key.exists():
            draft = key.with_suffix(".new")
            draft.write_text(_new_key())
            draft.replace(key)
        settings.SECRET_KEY = secret_key()  # the settings may have been read before there was one
        if not own_logging:
            settings.LOGGING_CONFIG = None
        django.setup()
        if migrate:
            _migrate()
    finally:
        lock.release()


def _refuse_a_foreign_folder(home: Path, names: set[str]) -> None:
    if len(names & _MARKS) < 2 and (others := names - _MARKS - _NOBODYS):
        raise ImproperlyConfigured(
            f"{home} is not a visearch data folder: it holds other things, such as {min(others)!r}. "
            "Nothing was changed. Set VISEARCH_HOME to a new or empty folder."
        )


def _new_key() -> str:
    return secrets.token_urlsafe(50)


def _migrate() -> None:
    from django.db import DatabaseError

    from search.models.words import index_earlier_photos
    from search.ops.backups.upgrading import upgrade

    try:
        upgrade()
        if index_earlier_photos():
            from geo.landmarks.labels import name_photos

            name_photos()
    except DatabaseError as error:
        if is_disk_full(error):
            raise
        raise ImproperlyConfigured(f"The database cannot be opened: {error}") from error
