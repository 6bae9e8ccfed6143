"""Bytes as text, whatever they were saved as."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import IO

from search.common.errors import UnreadableInput
from search.formats.text import tidy

EXAMINED_BYTES = 64_000_000
MAX_LINE = 1_000_000

_BEYOND_ASCII = re.compile(r'[^,;|"\t\n]{0,30}[^\0-\x7f][^,;|"\t\n]{0,30}')


def text_lines(file: IO[bytes], encoding: str = "", on_guess: Callable[[str], object] = str) -> Iterator[str]:
    """`encoding` is for a file that is not Unicode. Without it, `on_guess` gets a sentence about what was guessed."""
    import chardet  # slow to start

    head = file.read(EXAMINED_BYTES + 1)
    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC  # what spreadsheets save
    found = chardet.detect(head, encoding_era=eras, max_bytes=EXAMINED_BYTES, prefer_superset=False)["encoding"]
    if found in (None, "ascii"):
        found = encoding or "utf-8"
    elif not found.lower().startswith("utf"):
        if not encoding:
            on_guess(f"It is not Unicode, so its encoding was guessed: {found}. That gives “{_sample(head, found)}”.")
        found = encoding or found
    file.seek(0)
    try:
        with io.TextIOWrapper(file, found, newline="") as text:
            for line in iter(partial(text.readline, MAX_LINE), ""):
                yield line.replace("\0", "")  # PostgreSQL stores no NUL
    except UnicodeError as error:
        raise UnreadableInput(f"It is not text in {found}, or is cut off or damaged.") from error


def caption_text(data: bytes) -> str:
    """Unicode or Western: a few words cannot tell one code page from another. Raises UnicodeError if it is cut off."""
    from ftfy import guess_bytes  # slow to start

    return guess_bytes(data)[0]


def checked_encoding(name: str) -> str:
    """An empty name means that it is to be guessed."""
    try:
        "".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise UnreadableInput(f"“{tidy(name)}” is not an encoding. Give one such as windows-1250.") from error
    return name


def _sample(data: bytes, encoding: str) -> str:
    lines = (line.decode(encoding, "replace") for line in data.splitlines() if not line.isascii())
    return tidy(", ".join(islice((cell.strip() for line in lines for cell in _BEYOND_ASCII.findall(line)), 5)))
