"""The bytes of a gazetteer file, plain or compressed."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from search.common.errors import UnreadableInput
from search.formats.files import failure, file_status

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    file_status(path)
    try:
        with path.open("rb") as file:
            start = file.peek(4)
            if start.startswith(b"PK\x03\x04"):
                with zipfile.ZipFile(file) as archive, archive.open(_table_in(archive)) as member:
                    yield member
            else:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if start.startswith(b"\x1f\x8b") else file
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError) as error:
        raise UnreadableInput(f"The file is damaged or cut off ({error}). Download it again.") from error
    except OSError as error:
        raise UnreadableInput(failure(error)) from error


def _table_in(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """GeoNames packs a readme, and sometimes a list of language codes, beside the table."""
    tables = [
        member
        for member in archive.infolist()
        if (name := PurePosixPath(member.filename.lower())).suffix in (".txt", ".tsv", ".csv")
        and not name.name.startswith(("readme", "iso-languagecodes", "._"))
    ]
    if len(tables) != 1:
        raise UnreadableInput(f"The archive holds {len(tables)} text tables, where one belongs.")
    return tables[0]


def unquoted(cell: str) -> str:
    """Dumps quote nothing, but a spreadsheet that saves one quotes the cells with quotation marks in them."""
    return match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell
