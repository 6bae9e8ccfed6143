"""A backup's list of contents, backup.json."""

import dataclasses
import json
from pathlib import Path
from typing import Self
from urllib.parse import quote_from_bytes

from django.db.migrations.loader import MigrationLoader

from search.backups.tables import Table
from search.backups.versions import Migration, is_newer
from search.progress import Progress
from search.reading.errors import UnreadableInput
from search.reading.files import printable_path
from search.storage import file_digest, write_atomically

NAME, FILES, TABLES = "backup.json", "files", "tables"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Contents:
    format: int
    version: str
    made_at: str
    migrations: list[Migration]
    tables: dict[str, Table]
    digests: dict[str, str]
    left_out: dict[str, int]  # the user's folders and CSVs, and how many originals each has outside the data folder

    @property
    def photos(self) -> int:
        return self.tables["search.photo"]["rows"] if "search.photo" in self.tables else 0

    def write(self, backup: Path) -> None:
        write_atomically(backup / NAME, [json.dumps(vars(self), indent=1).encode()], durable=True)

    @classmethod
    def read(cls, backup: Path) -> Self:
        try:
            values = json.loads((backup / NAME).read_bytes())
            values["migrations"] = [(app, name) for app, name in values["migrations"]]
            if not is_newer(values["format"], values["migrations"], MigrationLoader(None)):
                return cls(**values)
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise UnreadableInput(f"{printable_path(backup)} is not a backup: it has no readable {NAME}.") from error
        raise UnreadableInput("The backup was made by a newer version of visearch. Upgrade visearch to restore it.")


def listed_files(backup: Path) -> dict[str, Path]:
    """By a name that JSON can hold, as a file's own need not be UTF-8."""
    paths = (path for part in (FILES, TABLES) for path in (backup / part).rglob("*") if path.is_file())
    return {quote_from_bytes(bytes(path.relative_to(backup)), safe="/ "): path for path in paths}


def digests_of(files: dict[str, Path], progress: Progress) -> dict[str, str]:
    digests: dict[str, str] = {}
    for name, path in files.items():
        progress("Reading the backup", len(digests), len(files))
        digests[name] = file_digest(path)
    return digests
