"""Writing to the data folder, and erasing from it."""

import hashlib
import os
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.db import connection
from xxhash import xxh3_128

DRAFTS = f".{'[0-9a-f]' * 16}.part"
DRAFT_LIFE_S = 3600


def write_atomically(path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
    with draft_of(path, durable=durable) as draft, draft.open("wb") as file:
        file.writelines(chunks)


@contextmanager
def draft_of(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Where to write, so that readers see the old file or the whole new one. `durable` outlasts a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield draft
        if durable:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def is_old_draft(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return path.match(DRAFTS) and time.time() - path.stat().st_mtime > DRAFT_LIFE_S
    return False


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def is_intact(path: Path, size: int, digest: str | None) -> bool:
    try:
        return path.stat().st_size == size and (digest is None or file_digest(path) == digest)
    except OSError:
        return False


def erase_deleted_rows() -> None:
    """SQLite overwrites deleted rows, but their old pages stay in its log until that is emptied."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # Writers queue behind a checkpoint, so it gives up soon if a reader is in its way. The next refresh retries.
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=2)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
